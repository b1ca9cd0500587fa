#pragma once

#include <fmt/format.h>

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// What the search's models predict, in the units of the simulator's outputs. Each matrix has a row
/// for each point and a column for each output.
struct SearchPrediction {
  Matrix means{};       ///< The exact reading where there is one, else the posterior's centre.
  Matrix deviations{};  ///< The posterior standard deviations, without the noise of a reading.
};

/// How well the models predict each successful evaluation from all the others. Matrices have the
/// shape of `SearchResult::evaluated_outputs`, and vectors an entry for each output.
struct CrossValidation {
  Matrix predictions{};  ///< Each output, predicted without its own evaluation.
  Matrix errors{};       ///< The readings less the predictions.
  Matrix deviations{};   ///< The standard deviations that the models expect of those errors.
  Vector rms_errors{};   ///< The root mean square of the errors.
  Vector r_squared{};    ///< 1 less the errors' share of the output's variance; 1 is perfect.
  Vector coverage{};     ///< The share of the readings within their 95% intervals.
  std::vector<std::string> output_names{};  ///< As in `SearchResult`.
};

/// A line for each output, for display.
[[nodiscard]] std::string to_string(const CrossValidation& validation);

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::CrossValidation>
    : nashkit::detail::TextFormatter<nashkit::CrossValidation> {};

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/model_checks_impl.hpp>
#endif
