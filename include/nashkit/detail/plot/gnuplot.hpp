#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/subprocess.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace nashkit::detail {

/// A gnuplot string in which nothing is substituted or run. Octal escapes replace ASCII characters,
/// since gnuplot misreads a single-quoted string that starts with a quote.
inline std::string quote_for_gnuplot(std::string_view text) {
  constexpr unsigned char first_non_ascii = 0x80;
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    if (letter >= first_non_ascii) {
      quoted += static_cast<char>(letter);
    } else {
      quoted += fmt::format("\\{:03o}", std::max<unsigned char>(letter, ' '));
    }
  }
  return quoted + '"';
}

/// The same for the label of a tick, which gnuplot reads as a format.
inline std::string quote_tick_label(std::string_view text) {
  std::string format;
  for (const char letter : text) {
    format.append(letter == '%' ? 2 : 1, letter);
  }
  return quote_for_gnuplot(format);
}

/// An inline data block with a line for each row.
inline std::string format_data_block(std::string_view name, const Matrix& rows) {
  std::string block = fmt::format("${} << END\n", name);
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index column = 0; column < rows.cols(); ++column) {
      block += fmt::format("{} ", rows(row, column));
    }
    block += '\n';
  }
  return block + "END\n";
}

/// Runs a script, and writes its picture in the format of the path's extension. The path never
/// enters the script, and the file is left alone if gnuplot fails. Line types 1 to 3 are colours
/// that the colour-blind can tell apart.
inline void draw_with_gnuplot(const std::string& script, int width, int height,
                              const std::filesystem::path& path) {
  const std::string extension = path.extension();
  require(extension == ".svg" || extension == ".png" || extension == ".pdf",
          "path is {}; it must end in .svg, .png or .pdf", path.string());
  const std::string terminal =
      extension == ".pdf"
          ? fmt::format("pdfcairo size {},{} font 'sans,13'", width / 96.0, height / 96.0)
          : fmt::format("{} size {},{} font 'sans,{}'", extension == ".svg" ? "svg" : "pngcairo",
                        width, height, extension == ".svg" ? 13 : 10);
  using Stream = File<std::runtime_error>;
  const std::array streams{Stream::open_temporary(), Stream::open_temporary(),
                           Stream::open_temporary()};
  streams[0].append(fmt::format(R"(set encoding utf8
set terminal {} background 'white' noenhanced
set border 3 linecolor '#555555'
set tics nomirror out
set linetype 1 linecolor '#0072b2'
set linetype 2 linecolor '#d55e00'
set linetype 3 linecolor '#999999'
{}
)",
                                terminal, script));
  const ProcessExit exit =
      ProcessGroup{}.run({.arguments = {"gnuplot", "--default-settings", "/dev/stdin"},
                          .streams = {streams[0].get_descriptor(), streams[1].get_descriptor(),
                                      streams[2].get_descriptor()}});
  if (!exit.is_success()) {
    throw std::runtime_error{
        fmt::format("gnuplot ended with {}: {}", exit.describe(), streams[2].read())};
  }
  Stream{"picture", path, O_WRONLY | O_CREAT | O_TRUNC}.append(streams[1].read());
}

}  // namespace nashkit::detail
