#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <nashkit/core/error.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/game/normal_form.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Reads the text of an .nfg file. Errors name the line.
class NfgParser {
 public:
  NfgParser(std::string_view text, std::string source) : text_{text}, source_{std::move(source)} {
    text_.remove_prefix(text_.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }

  NormalForm parse() && {
    const bool has_signature = read_word() == "NFG" && read_word() == "1";
    if (const std::string_view kind = read_word(); !has_signature || (kind != "R" && kind != "D")) {
      throw_error("a strategic game starts with NFG 1 R, in UTF-8");
    }
    game_.title = read_string();
    game_.players = read_names("players");
    read_strategies();
    game_.comment = peek() == '"' ? read_string() : "";
    const std::vector<double> payoffs = peek() == '{' ? read_outcomes() : read_payoffs();
    game_.payoffs = Matrix::Map(payoffs.data(), get_player_count(), row_count_).transpose();
    for (std::size_t player = 0; player < unnamed_counts_.size(); ++player) {
      while (std::ssize(game_.strategies[player]) < unnamed_counts_[player]) {
        game_.strategies[player].push_back(fmt::to_string(game_.strategies[player].size() + 1));
      }
    }
    return std::move(game_);
  }

 private:
  static constexpr Index max_payoffs = 100'000'000;
  static constexpr std::string_view blanks = " \t\r\n,";

  [[noreturn]] void throw_error(std::string_view reason) const {
    throw InvalidArgument{fmt::format(
        "{}, line {}: {}", source_, std::ranges::count(text_.substr(0, token_), '\n') + 1, reason)};
  }

  [[nodiscard]] Index get_player_count() const { return std::ssize(game_.players); }

  /// The first character of the next token, or a line end at the end of the text.
  char peek() {
    position_ = std::min(text_.find_first_not_of(blanks, position_), text_.size());
    token_ = position_ < text_.size() ? position_ : token_;
    return position_ < text_.size() ? text_[position_] : '\n';
  }

  bool skip(char mark) {
    const bool is_found = peek() == mark;
    position_ += is_found ? 1 : 0;
    return is_found;
  }

  void expect(char mark) {
    if (!skip(mark)) {
      throw_error(fmt::format("expected {}, found {}", mark, describe_word(read_word())));
    }
  }

  static std::string describe_word(std::string_view word) {
    return word.empty() ? "the end of the file" : to_valid_utf8(word.substr(0, 40));
  }

  std::string_view read_word() {
    peek();
    const std::size_t end =
        std::min(text_.find_first_of(" \t\r\n,{}\"", position_ + 1), text_.size());
    const std::size_t begin = std::exchange(position_, end);
    return text_.substr(begin, end - begin);
  }

  std::string read_string() {
    expect('"');
    std::string text;
    for (; position_ < text_.size() && text_[position_] != '"'; ++position_) {
      const std::string_view rest = text_.substr(position_);
      position_ +=
          rest.starts_with("\\\"") || rest.starts_with("\\\\") || rest.starts_with("\r\n") ? 1 : 0;
      text += text_[position_];
    }
    if (position_++ >= text_.size()) {
      throw_error("a quote is opened and never closed");
    }
    return to_valid_utf8(text);
  }

  std::vector<std::string> read_names(std::string_view kind) {
    std::vector<std::string> names;
    for (expect('{'); !skip('}');) {
      names.push_back(read_string());
    }
    if (names.empty()) {
      throw_error(fmt::format("the list of {} is empty", kind));
    }
    return names;
  }

  Index read_count(std::string_view what, Index least, Index most) {
    const std::string_view word = read_word();
    const Index count = parse_exactly<Index>(word).value_or(-1);
    if (count < least || count > most) {
      throw_error(fmt::format("{} is {}; it must be from {} to {}", what, describe_word(word),
                              least, most));
    }
    return count;
  }

  /// A decimal or a fraction.
  double read_payoff() {
    const std::string_view word = read_word();
    const std::size_t slash = word.find('/');
    const std::optional<double> numerator = parse_number(word.substr(0, slash));
    const std::optional<double> denominator =
        slash < word.size() ? parse_number(word.substr(slash + 1)) : 1;
    if (!numerator || !denominator || !std::isfinite(*numerator / *denominator)) {
      throw_error(fmt::format("a payoff is {}; it must be a number such as -1.5 or 2/7",
                              describe_word(word)));
    }
    return *numerator / *denominator;
  }

  /// As lists of names, or as counts.
  void read_strategies() {
    expect('{');
    for (const bool is_named = peek() == '{'; !skip('}');) {
      game_.strategies.push_back(is_named ? read_names("strategies") : std::vector<std::string>{});
      unnamed_counts_.push_back(is_named ? std::ssize(game_.strategies.back())
                                         : read_count("a number of strategies", 1, max_payoffs));
      row_count_ *= unnamed_counts_.back();
      if (row_count_ > max_payoffs / get_player_count()) {
        throw_error(fmt::format("the game has more than {} payoffs", max_payoffs));
      }
    }
    if (std::ssize(game_.strategies) != get_player_count()) {
      throw_error(fmt::format("there are {} players, and strategies for {}", get_player_count(),
                              game_.strategies.size()));
    }
  }

  void check_count(std::string_view what, Index found, Index expected) const {
    if (found != expected) {
      throw_error(fmt::format("there are {} {}; there must be {}", found, what, expected));
    }
  }

  std::vector<double> read_payoffs() {
    std::vector<double> payoffs;
    while (peek() != '\n') {
      payoffs.push_back(read_payoff());
    }
    check_count("payoffs", std::ssize(payoffs), row_count_ * get_player_count());
    return payoffs;
  }

  /// Outcome 0 pays nothing.
  std::vector<double> read_outcomes() {
    std::vector<double> outcomes(get_player_count());
    for (expect('{'); !skip('}');) {
      expect('{');
      read_string();
      Index count = 0;
      for (; !skip('}'); ++count) {
        outcomes.push_back(read_payoff());
      }
      check_count("payoffs in this outcome", count, get_player_count());
    }
    std::vector<Index> numbers;
    while (peek() != '\n') {
      numbers.push_back(
          read_count("an outcome's number", 0, std::ssize(outcomes) / get_player_count() - 1));
    }
    check_count("outcome numbers", std::ssize(numbers), row_count_);
    std::vector<double> payoffs;
    for (const Index number : numbers) {
      const auto first = outcomes.begin() + number * get_player_count();
      payoffs.insert(payoffs.end(), first, first + get_player_count());
    }
    return payoffs;
  }

  std::string_view text_;
  std::string source_;
  std::size_t position_ = 0;
  std::size_t token_ = 0;  // where the last token starts
  NormalForm game_;
  std::vector<Index>
      unnamed_counts_;  // names are made up only once the payoffs bear the counts out
  Index row_count_ = 1;
};

}  // namespace nashkit::detail
