#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/output/by_position.hpp>
#include <nashkit/detail/search/execution/output/log_text.hpp>
#include <nashkit/detail/search/execution/output/mention.hpp>
#include <nashkit/detail/search/execution/output/mention_scanner.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail::output {

struct Reading {
  std::vector<double> values;
  bool is_by_position = false;
};

/// The last mention of each output decides. If it has no number, `read` throws `ReadError`, and if
/// another mention may be the result, `AmbiguityError`.
class LogReader {
 public:
  /// `names` is empty if the outputs have none. `anchors` is empty, or has one for each output; an
  /// empty anchor leaves its output to its name.
  LogReader(std::string log, const std::vector<std::string>& names,
            const std::vector<std::string>& anchors)
      : log_{std::move(log)}, names_{&names}, anchors_{&anchors} {
    remove_terminal_codes(log_);
  }

  [[nodiscard]] Reading read() const {
    std::vector<std::string> unanchored;
    for (std::size_t k = 0; k < names_->size(); ++k) {
      if (!has_anchor(k)) {
        unanchored.push_back((*names_)[k]);
      }
    }
    const MentionScanner scanner{log_, unanchored};
    std::vector<Mentions> outputs;
    for (std::size_t k = 0, next = 0; k < std::max(names_->size(), anchors_->size()); ++k) {
      outputs.push_back(has_anchor(k) ? find_anchor((*anchors_)[k]) : scanner.get_mentions(next++));
    }
    if (unanchored.size() == outputs.size() &&
        std::ranges::none_of(outputs,
                             [](const Mentions& output) { return output.last.has_value(); })) {
      return read_by_position(scanner.get_similar_word());
    }
    Reading reading;
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      reading.values.push_back(read_output(k, outputs[k]));
    }
    check_same_iteration(outputs);
    return reading;
  }

 private:
  [[nodiscard]] bool has_anchor(std::size_t k) const {
    return k < anchors_->size() && !(*anchors_)[k].empty();
  }

  [[nodiscard]] std::string get_name(std::size_t k) const {
    return k < names_->size() ? (*names_)[k] : fmt::format("y{}", k + 1);
  }

  [[nodiscard]] std::string quote(std::string_view part) const { return quote_line(log_, part); }

  /// An anchor does not match inside a word, or at the end of a longer anchor.
  [[nodiscard]] Mentions find_anchor(std::string_view anchor) const {
    const std::string_view log = log_;
    Mentions mentions;
    std::vector<std::size_t> ends;  // of the last two occurrences
    if (anchor.starts_with('\n') && log.starts_with(anchor.substr(1))) {
      ends.push_back(anchor.size() - 1);
    }
    for (std::size_t begin = log.find(anchor); begin < log.size();
         begin = log.find(anchor, begin + 1)) {
      const std::size_t end = begin + anchor.size();
      const auto is_inside_word = [log](std::size_t k) {
        return k > 0 && k < log.size() && is_word_character(log[k - 1]) &&
               is_word_character(log[k]);
      };
      if (!is_inside_word(begin) && !is_inside_word(end) &&
          std::ranges::none_of(*anchors_, [&](const std::string& other) {
            return other.size() > anchor.size() && log.substr(0, end).ends_with(other);
          })) {
        ends.erase(ends.begin(), ends.end() - (ends.empty() ? 0 : 1));
        ends.push_back(end);
      }
    }
    for (const std::size_t end : ends) {
      mentions.add(read_after_anchor(log.substr(end)));
    }
    return mentions;
  }

  /// A short log is written at once, and `printf` often leaves its last line open. Otherwise a
  /// number without a line end may have lost digits.
  void check_complete(std::string_view value, bool has_precedent) const {
    constexpr std::size_t max_short_size = 512;
    if (value.data() + value.size() == log_.data() + log_.size() &&
        (has_precedent || log_.size() > max_short_size)) {
      throw ReadError{
          fmt::format("its last line, {}, has no line end and may be truncated", quote(value))};
    }
  }

  [[nodiscard]] double read_output(std::size_t k, const Mentions& mentions) const {
    if (!mentions.last) {
      throw ReadError{fmt::format("its output gives no value of {}{}", get_name(k),
                                  has_anchor(k) ? ", since it lacks the anchor" : "")};
    }
    const Mention& last = *mentions.last;
    const bool is_unclear = last.form == Mention::Form::unclear;
    const std::optional<double> value = parse_number(last.value);
    for (const Mention& earlier : mentions.earlier) {
      if (is_unclear || (last.conflicts_with(earlier) && parse_number(earlier.value) != value)) {
        throw AmbiguityError{fmt::format("{} may be given by {} or by {}", get_name(k),
                                         quote(earlier.value), quote(last.value))};
      }
    }
    if (is_unclear || !value) {
      throw ReadError{
          fmt::format("the last mention of {}, {}, gives no single number such as -1.5e3",
                      get_name(k), quote(last.value))};
    }
    check_complete(last.value,
                   mentions.previous && (mentions.previous->form == Mention::Form::row) ==
                                            (last.form == Mention::Form::row));
    return *value;
  }

  /// A log that ends inside an iteration has one more value of some outputs than of the others.
  void check_same_iteration(const std::vector<Mentions>& outputs) const {
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      const Mentions& newer = outputs[k];
      for (const Mentions& older : outputs) {
        if (!has_anchor(k) && newer.previous && newer.last && older.last &&
            newer.earlier_count == older.earlier_count + 1 &&
            (newer.previous->value.data() < older.last->value.data() || older.earlier_count > 0 ||
             !log_.ends_with('\n')) &&
            older.last->value.data() < newer.last->value.data() &&
            newer.previous->value != newer.last->value) {
          throw AmbiguityError{fmt::format("{} may be from an earlier iteration than {}",
                                           quote(older.last->value), quote(newer.last->value))};
        }
      }
    }
  }

  [[nodiscard]] Reading read_by_position(std::string_view similar_word) const {
    if (!similar_word.empty()) {
      throw AmbiguityError{fmt::format("{} may name the outputs, though not as objectives does",
                                       quote(similar_word))};
    }
    const std::vector<std::string_view> tokens = find_by_position(log_, names_->size());
    Reading reading{.values = {}, .is_by_position = true};
    for (const std::string_view token : tokens) {
      const std::optional<double> value = parse_number(token);
      if (!value) {
        throw ReadError{fmt::format("its line {} holds something other than numbers such as -1.5e3",
                                    quote(token))};
      }
      reading.values.push_back(*value);
    }
    const std::string_view before =
        std::string_view{log_}.substr(0, tokens.front().data() - log_.data());
    check_complete(tokens.back(), std::ranges::any_of(before, is_digit));
    return reading;
  }

  std::string log_;
  const std::vector<std::string>* names_;
  const std::vector<std::string>* anchors_;
};

}  // namespace nashkit::detail::output
