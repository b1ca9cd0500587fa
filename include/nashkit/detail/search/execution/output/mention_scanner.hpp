#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/output/log_text.hpp>
#include <nashkit/detail/search/execution/output/mention.hpp>
#include <nashkit/detail/search/execution/output/table.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail::output {

/// The mentions of one output, in constant memory.
struct Mentions {
  void add(const Mention& mention) {
    constexpr std::size_t max_labels = 16;
    if (last && last->form != Mention::Form::unclear && is_value_like(last->value)) {
      previous = last;
      ++earlier_count;
      const auto same = std::ranges::find_if(earlier, [this](const Mention& other) {
        return other.label == last->label && other.unit == last->unit && other.name == last->name;
      });
      if (same == earlier.end() && earlier.size() < max_labels) {
        earlier.push_back(*last);
      } else {
        (same == earlier.end() ? earlier.back() : *same) = *last;
      }
    }
    last = mention;
  }

  std::optional<Mention> last{};
  // These hold only mentions before the last that have a value.
  std::optional<Mention> previous{};
  std::vector<Mention> earlier{};  ///< The latest for each label.
  std::size_t earlier_count = 0;
};

/// Finds the mentions of the outputs' names in one pass over a log.
class MentionScanner {
 public:
  /// It refers to both.
  MentionScanner(std::string_view log, const std::vector<std::string>& names)
      : names_{&names}, mentions_(names.size()) {
    for (std::size_t byte = 0; byte < is_initial_.size(); ++byte) {
      is_initial_[byte] = std::ranges::any_of(names, [byte](const std::string& name) {
        return to_lower(name[0]) == to_lower(static_cast<char>(byte));
      });
    }
    while (!log.empty() && !names.empty()) {
      scan_line(take_line(log));
    }
  }

  [[nodiscard]] const Mentions& get_mentions(std::size_t k) const { return mentions_[k]; }

  /// The last longer word that starts or ends with a name, such as mass_kg, or empty.
  [[nodiscard]] std::string_view get_similar_word() const { return similar_word_; }

 private:
  /// A heading labels the indented lines below it.
  struct Heading {
    std::size_t min_indentation;  ///< Of the lines that it labels.
    std::uint64_t label;
    bool has_lines = false;
  };

  /// Returns the label of the heading above `line`, or 0. A horizontal rule does not end a section.
  std::uint64_t update_headings(std::string_view line, std::size_t indentation) {
    if (std::string_view rest = line; skip(rest, "-=* \t") == line.size()) {
      return 0;
    }
    while (!headings_.empty() && headings_.back().min_indentation > indentation) {
      headings_.pop_back();
    }
    if (!headings_.empty() && !std::exchange(headings_.back().has_lines, true)) {
      headings_.back().min_indentation = indentation;
    }
    const std::uint64_t label = headings_.empty() ? 0 : headings_.back().label;
    preceding_heading_ = std::exchange(current_heading_, 0);
    if (is_heading(line)) {
      section_ = current_heading_ = hash_words(line, 0);
      headings_.push_back({.min_indentation = indentation + 1, .label = hash_words(line, label)});
    }
    return label;
  }

  void scan_line(std::string_view line) {
    const std::size_t indentation = skip(line, " \t");
    if (line.empty()) {
      return;
    }
    const std::uint64_t label = update_headings(line, indentation);
    const bool may_be_header = scan_names(line, label) && !(table_ && is_warning(line));
    if (std::optional<Table> table =
            may_be_header ? Table::parse_header(line, *names_) : std::nullopt) {
      table_ = std::move(table);
      table_heading_ = preceding_heading_;
    } else if (table_) {
      scan_row(line);
    }
  }

  /// Returns whether the line has as many names as there are outputs, and no value of any.
  bool scan_names(std::string_view line, std::uint64_t label) {
    std::size_t name_count = 0;
    std::size_t label_end = 0;
    has_named_value_ = false;
    for (std::size_t begin = 0; begin < line.size(); ++begin) {
      const std::optional<std::size_t> k = is_initial_[static_cast<unsigned char>(line[begin])]
                                               ? match_name(line, begin)
                                               : std::nullopt;
      if (!k) {
        continue;
      }
      const std::string_view before = line.substr(label_end, begin - label_end);
      label = hash_words(before, label);
      label_end = begin + (*names_)[*k].size();
      Mention mention = read_after_name(line.substr(label_end), label);
      mention.name = line.substr(begin, label_end - begin);
      mention.section = section_;
      const bool is_first_pair = mention.form == Mention::Form::pair && name_count == 0;
      if (is_first_pair && may_have_values_first(line, before)) {
        mention.form = Mention::Form::unclear;
        mention.remedy = Remedy::conversion;
      } else if (before.ends_with('/') || before.ends_with("/ ") ||
                 (is_first_pair && is_warning(before))) {
        mention.form = Mention::Form::unclear;
      }
      has_named_value_ = has_named_value_ || is_value_like(mention.value);
      mentions_[*k].add(mention);
      ++name_count;
      begin = label_end - 1;
    }
    return name_count >= names_->size() && !has_named_value_;
  }

  /// The dot of a file name, as in stress.vtk, does not end a word.
  static char get_next_character(std::string_view rest) {
    rest.remove_prefix(rest.size() > 1 && rest[0] == '.' && is_letter(rest[1]) ? 1 : 0);
    return rest.empty() ? ' ' : rest[0];
  }

  /// The output whose name is the whole word at `begin`: the longest, and then in the same case.
  std::optional<std::size_t> match_name(std::string_view line, std::size_t begin) {
    const std::string_view rest = line.substr(begin);
    const char previous = begin > 0 ? line[begin - 1] : ' ';
    if (is_letter(previous) && to_lower(rest[0]) == rest[0]) {
      return std::nullopt;
    }
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < names_->size(); ++k) {
      const std::string& name = (*names_)[k];
      if (!starts_with_folded(rest, name)) {
        continue;
      }
      const char next = get_next_character(rest.substr(name.size()));
      if (!is_word_character(previous) && !is_word_character(next)) {
        const std::size_t best_size = best ? (*names_)[*best].size() : 0;
        best = name.size() + (rest.starts_with(name) ? 1 : 0) > best_size ? k : best;
      } else if (name.size() > 2 || (!is_word_character(previous) && next == '_')) {
        similar_word_ = rest.substr(0, name.size());
      }
    }
    return best;
  }

  void scan_row(std::string_view line) {
    Table& table = *table_;  // NOLINT(bugprone-unchecked-optional-access): the caller checks it
    const Table::LineKind kind = table.classify(line);
    if (table.has_ended_without_rows()) {
      table_.reset();
    } else if (kind != Table::LineKind::text && !has_named_value_) {
      // Prose can pass for a table with a text column, so such a table has a label.
      Mention mention{.value = line.substr(0, 0),
                      .form = kind == Table::LineKind::doubtful_row ? Mention::Form::unclear
                                                                    : Mention::Form::row,
                      .label = table_heading_ + (table.has_text_column() ? 1U : 0U),
                      .unit = table.get_header(),
                      .section = section_,
                      .remedy = Remedy::conversion};
      for (std::size_t k = 0; k < mentions_.size(); ++k) {
        mention.value = kind == Table::LineKind::row ? table.get_value(k) : mention.value;
        mentions_[k].add(mention);
      }
    }
  }

  const std::vector<std::string>* names_;
  std::vector<Mentions> mentions_;
  std::array<bool, 256> is_initial_{};  // whether a name starts with this byte
  std::vector<Heading> headings_;
  // Hashes of headings, or 0 for a line that is not one.
  std::uint64_t current_heading_ = 0;
  std::uint64_t preceding_heading_ = 0;
  std::uint64_t table_heading_ = 0;  // of the line before the table's header
  std::uint64_t section_ = 0;        // of the last heading
  std::optional<Table> table_;
  std::string_view similar_word_;
  bool has_named_value_ = false;  // on the current line
};

}  // namespace nashkit::detail::output
