#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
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
    std::string_view last_value = log_;
    for (const Mentions& output : outputs) {
      if (output.last && output.last->value.data() > last_value.data()) {
        last_value = output.last->value;
      }
    }
    check_no_error_after(last_value);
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
      mentions.add(read_anchored_mention(anchor, end));
    }
    return mentions;
  }

  /// Reads the occurrence of `anchor` that ends at offset `end`, with the qualifiers of a name.
  [[nodiscard]] Mention read_anchored_mention(std::string_view anchor, std::size_t end) const {
    const std::string_view log = log_;
    std::string_view head = log.substr(0, end - std::min(end, anchor.size()));
    const std::string_view before = anchor.starts_with('\n') ? "" : take_last_line(head);
    std::string_view tail = log.substr(end);
    const std::string_view after = take_line(tail);
    const Mention context = read_after_name(after, hash_words(before, 0));
    Mention mention = read_after_anchor(log.substr(end));
    mention.label = context.label;
    mention.unit = context.unit;
    head = log.substr(0, end + after.size());
    mention.section = hash_last_heading(head);
    const auto is_in_before = [before](const std::string& text) {
      return !text.empty() && before.contains(text);
    };
    if (is_word_character(anchor.back()) && is_value_like(trim(after)) &&
        std::ranges::none_of(*anchors_, is_in_before) &&
        std::ranges::none_of(*names_, is_in_before) &&
        may_have_values_first(take_last_line(head), before)) {
      mention.form = Mention::Form::unclear;
      mention.remedy = Remedy::conversion;
    }
    return mention;
  }

  /// 0 if `text` has no heading.
  static std::uint64_t hash_last_heading(std::string_view text) {
    while (!text.empty()) {
      if (const std::string_view line = trim(take_last_line(text));
          !line.empty() && is_heading(line)) {
        return hash_words(line, 0);
      }
    }
    return 0;
  }

  /// Values that precede an error message may be an echo of the input, or an unconverged iteration.
  void check_no_error_after(std::string_view last_value) const {
    std::string_view rest = std::string_view{log_}.substr(last_value.data() - log_.data());
    take_line(rest);
    while (!rest.empty()) {
      if (const std::string_view line = take_line(rest); is_error_message(line)) {
        throw ReadError{fmt::format("no result follows the error message {}", quote(line)),
                        Remedy::none};
      }
    }
  }

  /// An anchor cannot help if the number itself is malformed.
  [[nodiscard]] Remedy choose_remedy(const Mention& mention) const {
    const Mention anchored =
        read_after_anchor(std::string_view{log_}.substr(mention.value.data() - log_.data()));
    return is_value_like(mention.value) &&
                   (anchored.form == Mention::Form::unclear || !parse_number(anchored.value))
               ? Remedy::conversion
               : mention.remedy;
  }

  /// A short log is written at once, and `printf` often leaves its last line open. Otherwise a
  /// number without a line end may have lost digits.
  void check_complete(std::string_view value, bool has_precedent) const {
    constexpr std::size_t max_short_size = 512;
    if (value.data() + value.size() == log_.data() + log_.size() &&
        (has_precedent || log_.size() > max_short_size)) {
      throw ReadError{
          fmt::format("its last line, {}, has no line end and may be truncated", quote(value)),
          Remedy::conversion};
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
    const auto check_rival = [&](const Mention& earlier, bool is_conflict) {
      if (is_unclear || (is_conflict && parse_number(earlier.value) != value)) {
        throw AmbiguityError{fmt::format("{} may be given by {} or by {}", get_name(k),
                                         quote(earlier.value), quote(last.value)),
                             choose_remedy(last)};
      }
    };
    for (const Mention& earlier : mentions.earlier) {
      check_rival(earlier, last.conflicts_with(earlier));
    }
    // Only the previous mention counts: the first iteration often has another heading than the
    // rest.
    if (mentions.previous && last.form != Mention::Form::row) {
      check_rival(*mentions.previous, mentions.previous->section != last.section);
    }
    if (is_unclear || !value) {
      throw ReadError{
          fmt::format("the last mention of {}, {}, gives no single number such as -1.5e3",
                      get_name(k), quote(last.value)),
          choose_remedy(last)};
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
                                    quote(token)),
                        Remedy::conversion};
      }
      reading.values.push_back(*value);
    }
    check_no_error_after(tokens.back());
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
