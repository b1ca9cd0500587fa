#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

inline constexpr Index max_variables = 100;
inline constexpr Index max_labels = 200;  // of all categorical variables together
inline constexpr Index max_outputs = 50;
inline constexpr Index max_evaluations = 5'000;
inline constexpr Index max_candidate_points = 4'096;
inline constexpr Index max_paths = 8'192;
inline constexpr Index max_draws = 128;

}  // namespace nashkit::detail
