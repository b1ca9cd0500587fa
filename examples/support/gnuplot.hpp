#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace support {

/// Makes `output_directory` the working directory, so that no path of the user's enters a script.
inline void enter_directory(const std::string& output_directory) {
  std::filesystem::create_directories(output_directory);
  std::filesystem::current_path(output_directory);
}

/// Calls a function of nashkit/plot.hpp. An example's results stand without its picture, so a
/// missing gnuplot is only reported.
template <class Result, std::invocable<const Result&, const std::string&> Plot>
void draw(const std::string& file_name, Plot plot_result, const Result& result) {
  try {
    plot_result(result, file_name);
    fmt::print("Picture: {}\n", std::filesystem::absolute(file_name).string());
  } catch (const std::runtime_error& error) {
    fmt::print("No picture was drawn: {}\n", error.what());
  }
}

/// Writes NAME.gp and has gnuplot draw NAME.svg from it. Data files are CSV with a header, and
/// line types 1 to 5 are colours that the colour-blind can tell apart.
inline void plot(std::string_view name, int width, int height, std::string_view script) {
  std::ofstream file{fmt::format("{}.gp", name)};
  file << fmt::format(R"(set terminal svg size {},{} font 'sans,13' background 'white' noenhanced
set output '{}.svg'
set datafile separator comma
set key autotitle columnhead
set border 3 linecolor '#555555'
set tics nomirror out
set linetype 1 linecolor '#0072b2'
set linetype 2 linecolor '#d55e00'
set linetype 3 linecolor '#009e73'
set linetype 4 linecolor '#cc79a7'
set linetype 5 linecolor '#e69f00'
{}
)",
                      width, height, name, script);
  file.close();
  if (!file) {
    throw std::runtime_error{fmt::format("cannot write {}.gp", name)};
  }
  const std::string output_directory = std::filesystem::current_path().string();
  std::fflush(stdout);
  // NOLINTNEXTLINE(bugprone-command-processor): `name` is a literal of the example
  if (std::system(fmt::format("gnuplot {}.gp", name).c_str()) == 0) {
    fmt::print("Picture: {}/{}.svg\n", output_directory, name);
  } else {
    fmt::print("No picture was drawn. With gnuplot installed, run `gnuplot {}.gp` in {}\n", name,
               output_directory);
  }
}

}  // namespace support
