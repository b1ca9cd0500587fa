#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/migrations/converters.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/saved_fields.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace nashkit {

struct Archive::State {
  /// Points `current` at the field of `path`, or at none if a loaded state lacks it.
  void select_field() {
    if (!is_loading) {
      current = &fields[path];
    } else if (const auto found = fields.find(converter != nullptr ? "" : path);
               found != fields.end()) {
      current = &found->second;
      current->is_visited = true;
    } else {
      current = nullptr;
    }
  }

  void require_fields_consumed() const {
    for (const auto& [name, field] : fields) {
      detail::require(
          !field.is_visited || field.position == field.words.size(),
          "the saved state is of another game or run: field \"{}\" has {} words; expected {}", name,
          field.words.size(), field.position);
    }
  }

  void require_match(bool is_equal, std::string_view what) const {
    detail::require(current == nullptr ? is_converted : is_equal,
                    "the saved state is of another game or run, with another {}", what);
  }

  detail::SavedFields fields;
  std::string path;
  detail::SavedField* current = &fields[path];
  std::uint64_t version = Archive::version;
  bool is_loading = false;
  /// Set for formats 1 to 3, whose words are all in the field with the empty path.
  void (*converter)(std::string_view kind, detail::RecordReader& reader) = nullptr;
  detail::LearnerShape shape;  ///< What the converters know from earlier records.
  bool is_converted = false;   ///< Whether a converter made `fields`, so settings may be missing.
};

NASHKIT_INLINE Archive::Archive() : state_{std::make_unique<State>()} {}

NASHKIT_INLINE Archive::~Archive() = default;

NASHKIT_INLINE void Archive::save(std::ostream& stream,
                                  const std::function<void(Archive&)>& visit) {
  Archive archive;
  visit(archive);
  detail::write_saved_state(stream, version, detail::encode_fields(archive.state_->fields));
}

NASHKIT_INLINE void Archive::load(std::istream& stream,
                                  const std::function<void(Archive&)>& visit) {
  detail::SavedState saved = detail::read_saved_state(stream, version);
  Archive archive;
  State& state = *archive.state_;
  state.version = saved.version;
  state.is_loading = true;
  if (saved.version < detail::first_named_format) {
    state.current->words = std::move(saved.words);
    state.converter = detail::convert_record;
  } else {
    state.fields = detail::decode_fields(std::move(saved.words));
  }
  state.select_field();
  visit(archive);
  state.require_fields_consumed();
}

NASHKIT_INLINE void Archive::expect_near(std::string_view what, const Vector& expected,
                                         double tolerance) {
  const std::size_t parent = enter_field(what);
  Vector saved = expected;
  transfer(saved);
  double magnitude = 0;
  for (const double value : expected) {
    magnitude = std::isfinite(value) ? std::max(magnitude, std::abs(value)) : magnitude;
  }
  for (Index k = 0; k < expected.size(); ++k) {
    state_->require_match(
        saved[k] == expected[k] || std::abs(saved[k] - expected[k]) <= tolerance * magnitude, what);
  }
  leave_field(parent);
}

NASHKIT_INLINE std::uint64_t Archive::get_version() const { return state_->version; }

NASHKIT_INLINE bool Archive::is_loading() const { return state_->is_loading; }

NASHKIT_INLINE std::size_t Archive::enter_field(std::string_view name) {
  const std::size_t parent = state_->path.size();
  state_->path.append(".").append(name);
  state_->select_field();
  return parent;
}

NASHKIT_INLINE void Archive::leave_field(std::size_t parent) {
  state_->path.resize(parent);
  state_->select_field();
}

NASHKIT_INLINE void Archive::visit_record(std::string_view kind, void* target,
                                          void (*visit)(void*, Archive&)) {
  if (state_->converter == nullptr) {
    expect("kind of state", kind);
    visit(target, *this);
    return;
  }
  // The positional formats hold no sizes, so the converter takes them from the loading object.
  Archive own;
  visit(target, own);
  Archive converted;
  State& state = *converted.state_;
  detail::RecordReader reader{.version = state_->version,
                              .shape = state_->shape,
                              .source = *state_->current,
                              .own_fields = own.state_->fields,
                              .fields = state.fields};
  state_->converter(kind, reader);
  state.is_loading = state.is_converted = true;
  visit(target, converted);
  state.require_fields_consumed();
}

NASHKIT_INLINE void Archive::expect_checksum(std::string_view what, const Archive& settings) {
  const std::uint64_t expected = detail::compute_checksum(settings.state_->current->words);
  std::uint64_t saved = expected;
  const std::size_t parent = enter_field(what);
  transfer(saved);
  state_->require_match(saved == expected, what);
  leave_field(parent);
}

NASHKIT_INLINE void Archive::transfer_words(void* words, std::size_t count) {
  detail::SavedField* const field = state_->current;
  if (field == nullptr || count == 0) {
    return;
  }
  if (state_->is_loading) {
    std::memcpy(words, field->take(count, state_->path).data(), 8 * count);
  } else {
    field->words.resize(field->words.size() + count);
    std::memcpy(&field->words[field->words.size() - count], words, 8 * count);
  }
}

}  // namespace nashkit
