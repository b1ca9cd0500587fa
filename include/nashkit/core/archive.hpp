#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <nashkit/core/types.hpp>
#include <string_view>
#include <type_traits>

namespace nashkit {

/// Saves or loads an object's state as named fields of 64-bit words. A type lists its state once,
/// for both directions, in `void serialize(Archive& archive) { archive.field("mean", mean); }`.
///
/// Loading skips a field that the type no longer has, and leaves a value unchanged if the file
/// lacks its field. It never resizes a container, so no size in a file is trusted.
class Archive {
 public:
  /// The format version that `save` writes. `load` reads every earlier one too.
  static constexpr std::uint64_t version = 4;

  /// Writes the signature, the version, the number of words, the fields and their checksum.
  static void save(std::ostream& stream, const std::function<void(Archive&)>& visit);

  /// Reads what `save` wrote from an object of the same shape, or throws `InvalidArgument`. `visit`
  /// should fill a copy, since a mismatch may be detected after some values are overwritten.
  static void load(std::istream& stream, const std::function<void(Archive&)>& visit);

  /// Saves or loads `value` under `name`, within the enclosing field. A value is a double, an
  /// integer, an enumerator, a contiguous container of fixed size, or a type with `serialize`.
  template <class Value>
    requires(!std::is_const_v<Value>)
  void field(std::string_view name, Value& value) {
    const std::size_t parent = enter_field(name);
    transfer(value);
    leave_field(parent);
  }

  /// Saves or loads values by their position in the enclosing field. Empty types are skipped.
  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  /// Records a checksum of settings that the loading object must share with the saved one. On a
  /// mismatch, loading throws `InvalidArgument` with `what` in the message.
  template <class... Values>
  void expect(std::string_view what, Values... values) {
    Archive settings;
    settings(values...);
    expect_checksum(what, settings);
  }

  /// As `expect`, for computed values that may differ between builds. They may differ by
  /// `tolerance` times the largest finite magnitude in `expected`.
  void expect_near(std::string_view what, const Vector& expected, double tolerance = 1e-6);

  /// For positional values that format `first_version` added. An older state leaves them unchanged.
  template <class... Values>
  void since(std::uint64_t first_version, Values&... values) {
    if (get_version() >= first_version) {
      (*this)(values...);
    }
  }

  /// For positional values that format `later_version` dropped. They are only ever read.
  template <class... Values>
  void before(std::uint64_t later_version, Values&... values) {
    if (get_version() < later_version) {
      (*this)(values...);
    }
  }

  /// Calls `convert` if a state older than format `later_version` is being loaded, to compute the
  /// present members from those that were just read.
  template <std::invocable Convert>
  void migrate(std::uint64_t later_version, Convert convert) const {
    if (is_loading() && get_version() < later_version) {
      convert();
    }
  }

  /// The format version of the state being saved or loaded.
  [[nodiscard]] std::uint64_t get_version() const;

  /// Whether values are being read.
  [[nodiscard]] bool is_loading() const;

  /// \cond
  // The fields of one of the library's own types. In formats 1 to 3 they have no names, and the
  // converter of this `kind` in detail/core/migrations names them first.
  template <std::invocable<Archive&> Visit>
  void record(std::string_view kind, Visit visit) {
    visit_record(kind, &visit,
                 [](void* target, Archive& archive) { (*static_cast<Visit*>(target))(archive); });
  }

  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();
  /// \endcond

 private:
  struct State;

  Archive();

  std::size_t enter_field(std::string_view name);
  void leave_field(std::size_t parent);
  void visit_record(std::string_view kind, void* target, void (*visit)(void*, Archive&));
  void expect_checksum(std::string_view what, const Archive& settings);
  void transfer_words(void* words, std::size_t count);

  template <class Value>
  void transfer(Value& value) {
    if constexpr (std::same_as<Value, double>) {
      transfer_words(&value, 1);
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      auto word = static_cast<std::uint64_t>(value);
      transfer_words(&word, 1);
      value = static_cast<Value>(word);
    } else if constexpr (requires { value.serialize(*this); }) {
      value.serialize(*this);
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
      for (unsigned char letter : value) {
        transfer(letter);
      }
    } else if constexpr (requires {
                           { value.data() + value.size() } -> std::same_as<double*>;
                         }) {
      transfer_words(value.data(), value.size());
    } else if constexpr (requires { value.data()[value.size()]; }) {
      for (auto *element = value.data(), *end = element + value.size(); element != end; ++element) {
        transfer(*element);
      }
    } else {
      static_assert(std::is_empty_v<Value>,
                    "nashkit: to be saved, a policy with state needs `void serialize(Archive&)`");
    }
  }

  std::unique_ptr<State> state_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/core/archive_impl.hpp>
#endif
