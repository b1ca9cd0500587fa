#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/response/parameters.hpp>

namespace nashkit::detail {

struct CheckParameters {
  // The switches of the ablation.
  bool polls_costs = true;
  bool polls_gradient = true;
  bool uses_newton_step = true;
  bool measures_sensitivity = true;
  /// Above this many tolerances, a residual is rejected without an error estimate.
  double clear_residual = 10;
  /// A best response that moves by this many lengths rejects the candidate, so the check
  /// ends there.
  double decisive_distance = 0.02;
  /// The reported error is this multiple of the Newton step.
  double error_safety = 2;
  /// The least relative error that is reported, and its greatest fraction of the tolerance.
  double min_error = 1e-9;
  double min_error_fraction = 1e-3;
  /// At a kink, the error is assumed to be this multiple of the moves of best responses.
  double nonsmooth_amplification = 10;
  /// The least relative move that cost values can verify at a kink.
  double nonsmooth_tolerance = 1e-6;
  /// A larger relative error at a kink is unreliable, and is reported as infinity.
  double max_reported_error = 0.02;
  /// Above this residual, neither a Newton step nor a best response estimates the error.
  double max_reported_residual = 1e-3;
  BestResponseParameters response = {};
};

/// What verifying and improving a candidate need besides the game. No field comes from the method
/// that found the candidate.
struct CheckOptions {
  Vector units;
  /// Relative to the sizes that `units` give the coordinates.
  double tolerance;
  /// `Verdict::noise` of an earlier check, or empty.
  Vector noise = {};
  CheckParameters parameters = {};
};

}  // namespace nashkit::detail
