#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <nashkit/core/types.hpp>
#include <string>
#include <string_view>
#include <vector>

/// Compares a variant with the default method, on the same problems and seeds.
namespace ablation {

/// One run. `loss` and `work` must be positive, because their logarithms are compared.
struct Run {
  bool is_right = false;
  bool is_false_claim = false;
  double loss = 1;  ///< The error of the answer, with a floor at the accuracy that matters.
  double work = 1;  ///< Plays, evaluations or seconds.
};

/// The mean of paired differences, and its standard error.
struct PairedDifference {
  explicit PairedDifference(const nashkit::Vector& differences)
      : mean{differences.mean()},
        standard_error{std::sqrt((differences.array() - mean).square().mean() /
                                 static_cast<double>(differences.size() - 1))} {}

  /// Whether the variant is worse by more than two standard errors.
  [[nodiscard]] bool is_significant() const { return mean > 2 * standard_error; }

  double mean;
  double standard_error;
};

inline void print_header(std::string_view title) {
  fmt::print(
      "\n### {}\n\n| Switched off | Right | False claims | Loss ratio | Work ratio | Gain beyond "
      "noise |\n|---|--:|--:|--:|--:|---|\n",
      title);
}

/// Prints the counts of `variant`, and the geometric means of its ratios to `reference`.
inline void print_row(std::string_view name, const std::vector<Run>& reference,
                      const std::vector<Run>& variant) {
  const auto run_count = static_cast<nashkit::Index>(reference.size());
  const auto compare = [&](double (*measure)(const Run&)) {
    return PairedDifference{nashkit::Vector::NullaryExpr(run_count, [&](nashkit::Index index) {
      return measure(variant[index]) - measure(reference[index]);
    })};
  };
  const auto failures = compare([](const Run& run) { return run.is_right ? 0.0 : 1.0; });
  const auto claims = compare([](const Run& run) { return run.is_false_claim ? 1.0 : 0.0; });
  const auto loss = compare([](const Run& run) { return std::log(run.loss); });
  const auto work = compare([](const Run& run) { return std::log(run.work); });
  nashkit::Index right_count = 0;
  nashkit::Index false_claim_count = 0;
  for (const Run& run : variant) {
    right_count += run.is_right ? 1 : 0;
    false_claim_count += run.is_false_claim ? 1 : 0;
  }
  const std::string gains =
      fmt::format("{}{}{}{}", failures.is_significant() ? "right " : "",
                  claims.is_significant() ? "claims " : "", loss.is_significant() ? "loss " : "",
                  work.is_significant() ? "work " : "");
  fmt::print("| {} | {} of {} | {} | {:.2f} ± {:.2f} | {:.2f} ± {:.2f} | {}|\n", name, right_count,
             run_count, false_claim_count, std::exp(loss.mean),
             std::exp(loss.mean) * loss.standard_error, std::exp(work.mean),
             std::exp(work.mean) * work.standard_error, gains);
  std::fflush(stdout);
}

}  // namespace ablation
