#pragma once

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <nashkit/core/error.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/game/nfg_parser.hpp>
#include <nashkit/game/nfg.hpp>
#include <sstream>
#include <string>
#include <system_error>
#include <tuple>
#include <vector>

namespace nashkit {

NASHKIT_INLINE NormalForm read_nfg(const std::string& path) {
  const std::string text = detail::File<InvalidArgument>{"game", path, O_RDONLY}.read();
  return detail::NfgParser{text, path}.parse();
}

NASHKIT_INLINE void write_nfg(const std::string& path, const NormalForm& game) {
  detail::require(!game.players.empty() && game.players.size() == game.strategies.size(),
                  "players has {} names and strategies {} lists; each needs one for every player",
                  game.players.size(), game.strategies.size());
  std::ignore = game.to_game();  // checks the payoffs
  const auto quote = [](const std::string& name) {
    return (std::ostringstream{} << std::quoted(name)).str();
  };
  // Gambit refuses a label with control characters, or with leading, trailing or repeated spaces.
  const auto normalize_spaces = [](const std::string& name) {
    std::string label;
    for (const char letter : name) {
      if (static_cast<unsigned char>(letter) > ' ') {
        label += letter;
      } else if (!label.ends_with(' ')) {
        label += ' ';
      }
    }
    return std::string{detail::trim(label)};
  };
  const auto format_names = [&](const std::vector<std::string>& names) {
    std::string list = "{ ";
    for (const std::string& name : names) {
      list += quote(normalize_spaces(name)) + ' ';
    }
    return list + "}\n";
  };
  std::string text =
      fmt::format("NFG 1 R {} {}{{\n", quote(game.title), format_names(game.players));
  for (const std::vector<std::string>& names : game.strategies) {
    text += format_names(names);
  }
  text += fmt::format("}}\n{}\n", quote(game.comment));
  std::array<char, 400> digits{};  // any double, with no exponent
  for (Index row = 0; row < game.payoffs.rows(); ++row) {
    for (Index player = 0; player < game.payoffs.cols(); ++player) {
      text += player == 0 ? '\n' : ' ';
      text.append(digits.data(),
                  std::to_chars(digits.begin(), digits.end(), game.payoffs(row, player) + 0.0,
                                std::chars_format::fixed)
                      .ptr);
    }
  }
  text += '\n';
  if (std::error_code error; std::filesystem::is_other(path, error)) {  // a FIFO or a device
    detail::require(static_cast<bool>((std::ofstream{path} << text).flush()),
                    "game {}: cannot write it", path);
  } else {
    detail::File<InvalidArgument>::open_locked("game", path, 0, "name another file").replace(text);
  }
}

}  // namespace nashkit
