#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// The constants of `solve` and `gap` for random costs. A length is `opening_length`.
struct StochasticParameters {
  /// The model holds a dense Jacobian.
  Index max_dimension = 1000;
  /// The default budget in gradients: `base_gradients`, and more for each coordinate.
  Index base_gradients = 30'000;
  Index gradients_per_coordinate = 200;
  Index min_default_rounds = 400'000;

  /// The independent batches of a stage. The last stage has up to twice as many.
  Index replicate_count = 16;
  /// Student's t at 97.5% for `replicate_count`.
  double quantile = 2.13;
  /// The batch grows by the first factor once a step is within `noisy_step` error bounds.
  double fast_growth = 4;
  double slow_growth = 1.25;
  double noisy_step = 3;
  /// Until then, a stage leaves the budget for so many more.
  Index min_distant_stages = 16;

  /// The first radius in lengths, and the limits on later ones that noise does not require.
  double first_radius = 0.25;
  double max_radius = 0.5;
  double min_radius = 1e-3;
  /// The radius in lengths is one of these multiples of the root of the relative error, with common
  /// random numbers, without them, and with a given gradient.
  double paired_radius_factor = 3;
  double unpaired_radius_factor = 1.4;
  double gradient_radius_factor = 1;
  /// It spans at least this many sampling errors, so that noise does not hide the Jacobian.
  double radius_errors = 4;
  /// It changes by at most this factor in a stage. What exceeds that multiple of the next radius
  /// counts as error.
  double max_radius_change = 4;
  /// A bias is tolerated up to these fractions of the sampling error and of the step.
  double bias_per_error = 0.15;
  double bias_per_step = 0.1;
  /// The difference between radii counts beyond this many standard errors.
  double bias_significance = 2;
  /// The bound on the bias that extrapolation leaves, as a multiple of that difference.
  double paired_bias_factor = 10;
  double unpaired_bias_factor = 1;

  /// The first limit on a step, in lengths.
  double first_step = 0.4;
  /// The proximal weights that are tried in turn: 0, and then `first_damping` times powers of 4.
  double first_damping = 1.0 / 64;
  Index damping_count = 10;
  /// The model is solved to this tolerance, in at most so many calls and some for each coordinate.
  double model_tolerance = 1e-10;
  Index model_rounds = 2000;
  Index model_rounds_per_coordinate = 20;

  /// Up to `max_polls` distant deviations on each side of a coordinate are screened on batches of
  /// up to `max_screening_batch`. The best is confirmed on this fraction of the stage's batch.
  Index max_polls = 8;
  Index max_screening_batch = 8;
  Index confirmation_divisor = 4;
  /// A deviation passes each if its gain exceeds so many standard errors, and `min_relative_gain`
  /// times the largest change of its player's cost.
  double screening_significance = 2;
  double confirmation_significance = 5;
  double min_relative_gain = 1e-3;

  /// `converged` needs the bound within this fraction of the tolerance, since a run stops at the
  /// first bound that is small enough.
  double tolerance_fraction = 0.5;
  /// It also needs so many samples in one stage, to see rare events: the first number before the
  /// budget ends, and the second in the last stage.
  Index early_sample_count = 8192;
  Index final_sample_count = 512;

  /// The radius at which `gap` estimates the map, with and without common random numbers.
  double paired_map_radius = 0.02;
  double unpaired_map_radius = 0.25;
};

}  // namespace nashkit::detail
