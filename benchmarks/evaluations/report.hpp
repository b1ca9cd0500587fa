#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <nashkit/core/types.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "benchmarks/support/measure.hpp"

/// Markdown tables of figures.
namespace evaluations {

namespace nk = nashkit;
using nk::Index;
using nk::Vector;
using Figures = std::vector<double>;

inline double compute_mean(const Figures& figures) {
  return std::accumulate(figures.begin(), figures.end(), 0.0) / static_cast<double>(figures.size());
}

/// "median (mean)".
inline std::string summarize(const Figures& figures) {
  if (figures.empty()) {
    return "not run";
  }

  return fmt::format("{:.4f} ({:.4f})", support::median(figures), compute_mean(figures));
}

inline void print_row(const std::vector<std::string>& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  static_cast<void>(std::fflush(stdout));
}

inline void print_heading(const std::string& title, const std::vector<std::string>& columns) {
  fmt::print("\n{}\n\n", title);
  print_row(columns);
  print_row(std::vector<std::string>(columns.size(), "---"));
}

}  // namespace evaluations
