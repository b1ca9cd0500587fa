#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <string>

namespace nashkit::detail::journal {

/// A sentence for the user, after a space, if another program has rounded the journal; otherwise
/// empty. The search asks continuous values with all digits, but for a few such as the centre.
inline std::string describe_rounding(const Contents& contents, const Factors& space) {
  constexpr Index min_short_count = 4;
  Index short_count = 0;
  Index long_count = 0;
  const Line* example = nullptr;
  for (const Line& line : contents.lines) {
    for (const Factor& factor : space.factors) {
      for (const Index j : factor.columns) {
        const Axis& axis = space.axes[j];
        const double value = line.entry.point[j];
        if (line.entry.event == TrialEvent::asked && !factor.is_listed() &&
            axis.count() == infinity && axis.lower < value && value < axis.upper) {
          const bool is_short = parse_number(fmt::format("{:.9g}", value)) == value;
          ++(is_short ? short_count : long_count);
          example = is_short && example == nullptr ? &line : example;
        }
      }
    }
    // The lines of later runs have all digits again.
    if (short_count >= min_short_count && short_count > 10 * long_count) {
      return fmt::format(
          " The journal's points from line {} on have fewer than ten digits. If a program has "
          "saved "
          "it with rounded numbers, its results are inexact; restore the original.",
          example->number);
    }
  }
  return "";
}

}  // namespace nashkit::detail::journal
