#pragma once

#include <nashkit/core/types.hpp>

// The tuning constants of the self-tuning policies and of `learn`. Times are in blocks, and scales
// are fractions of a coordinate's nominal length.

namespace nashkit::detail {

struct ScheduleParameters {
  /// A sequential block is the shortest. A Hadamard block is up to twice as long and has no bias
  /// from a coordinate's own curvature, so it follows after this many blocks.
  Index sequential_block_count = 64;
  /// The probe with exact costs. A Hadamard block averages the rounding errors of its rounds.
  double sequential_probe = 1.5e-7;
  double hadamard_probe = 4e-8;
  /// With noise the probe is `noisy_probe` (age + `probe_delay`)^-1/4, times a factor of
  /// `noise_gain` sqrt(noise) between `min_noise_factor` and 1.
  double noisy_probe = 0.5;
  Index probe_delay = 256;
  double noise_gain = 30;
  double min_noise_factor = 1e-3;
  /// An uncoordinated block has sqrt(age) / `block_growth` rounds, within these limits.
  double block_growth = 6;
  Index min_block_length = 4;
  Index max_block_length = 16;
  /// A budget of this many blocks is coordinated, with exact costs and with noise.
  Index min_exact_block_count = 16;
  Index min_noisy_block_count = 200;
  /// The step is `step` / time^`step_exponent`, for the rules that do not tune themselves.
  double step = 0.5;
  double step_exponent = 0.75;
};

struct ProbeParameters {
  double min_probe = 4e-8;  ///< About the root of the machine precision.
  double max_probe = 0.25;  ///< A fraction of the scale.
  /// A block of equal costs doubles the probe, up to this factor. Any other shrinks the factor.
  double max_widening = 1e9;
  double widening_decay = 0.9;
};

struct EstimatorParameters {
  /// The control variate is a mean over this many blocks more than the player has coordinates.
  double control_variate_memory = 32;
  /// The control variate is reset if it multiplies the range of a block's costs by more than this.
  double max_residual_ratio = 10;
  /// The range of a block's costs is clipped at this multiple of the `ClippingLevel`.
  double clipping_headroom = 10;
};

/// The constants of `RadiusRule`.
struct RadiusParameters {
  bool is_enabled = true;
  /// The means are over this fraction of the time, and at least `min_window` blocks.
  double window_fraction = 0.1;
  double min_window = 16;
  /// The difference between the radii, and the gradient at a bound, are held at these multiples of
  /// the standard error of the mean inner gradient.
  double bias_ratio = 20;
  double gradient_ratio = 10;
  /// The correction shrinks to 0 at a squared difference of this multiple of the variance of a
  /// gradient over the number of cycles in the mean.
  double noise_ratio = 0.7;
  double max_factor = 2;  ///< The limit on the ratio of the radius to its mean.
  /// The radius is at most `max_radius` noise^1/4 time^-`decay` opening lengths. A player cannot
  /// measure the bias that its probe causes for the others, so that must vanish in the limit.
  double max_radius = 0.65;
  double decay = 0.025;
  /// If the noise was not measured, the adapted scale replaces the length, down to this fraction.
  double assumed_noise_length = 0.2;
  /// The limit is at least this multiple of the schedule's probe, for a coordinate near 0.
  double min_probe_factor = 0.25;
  /// Near a bound the radius is that distance, or at least this multiple of the schedule's probe.
  double bound_probe_factor = 2;
  double max_bound_radius = 0.06;  ///< That minimum is at most this fraction of the width.
};

/// The constants of `AdaptiveStep`.
struct AdaptiveParameters {
  double step_fraction = 0.25;  ///< The step is this fraction of scale / sqrt(time).
  double min_epoch = 16;
  double epoch_fraction = 0.2;     ///< An epoch lasts this fraction of the time.
  double earlier_fraction = 0.25;  ///< The weight of the previous epoch's noise.
  double gradient_weight = 4;      ///< The squared gradient counts as noise with weight / time.
  /// The scale is stationary where curvature reduces the deviation of a random walk by the factor
  /// max(`min_damping`, `damping_growth` time^1/4).
  double min_damping = 2;
  double damping_growth = 0.36;
  /// With noise and no coordination the scale may exceed the width, up to this multiple of
  /// sqrt(time) widths.
  double width_growth = 0.05;
  double max_scale_factor = 8;  ///< The limit on the change of a scale in one epoch.
  /// A bound retains the gradient that it absorbed during this fraction of the time.
  double residual_memory = 0.03;
  double min_scale = 1e-3;
  double min_tracking_scale = 0.1;        ///< It replaces `min_scale` once the memory is full.
  double min_assumed_noise_scale = 0.05;  ///< It applies if the noise was not measured.
  double min_bound_scale = 0.6;           ///< Over time^1/4, it applies on a bound under noise.
};

/// The constants of `SecantRule`.
struct SecantRuleParameters {
  double first_step = 0.16;  ///< A fraction of the scale.
  /// The step as a fraction of the secant step, and the weight of the extrapolation, where the
  /// field rotates and where the player's problem resembles a minimisation.
  double rotation_fraction = 0.45;
  double descent_fraction = 0.9;
  double rotation_extrapolation = 1.2;
  double descent_extrapolation = 0.1;
  double descent_alignment = 0.57;  ///< From this mean cosine on, only the second case applies.
  double first_alignment = 0.4;
  double alignment_delay = 3;  ///< The alignment is a mean over delay + fraction * time.
  double alignment_fraction = 0.25;
  /// Each step multiplies the secant sums by 1 - `retention_time` / time, within these limits.
  double min_retention = 0.4;
  double max_retention = 0.9;
  double retention_time = 18;
  double max_growth = 2;   ///< The limit on the growth of a step size in one step.
  double growth_time = 5;  ///< Its upper limit grows by at most `growth_time` / time.
  double fall_power = 5;   ///< That limit falls by at most this power of the same factor.
  /// The anchor moves after `epoch_fraction` of the time, and at least this many blocks.
  double min_epoch = 30;
  double epoch_fraction = 0.12;
  double anchoring_time = 250;       ///< Steps are anchored from this time on.
  double anchoring_alignment = 0.3;  ///< Above this alignment they are not.
  /// A step size may grow freely this many units from 0, if the gradient changes by less than
  /// `steady_change` of itself. A cost that is unbounded below then ends the run as diverged.
  double distant_units = 1e3;
  double steady_change = 1e-3;
  /// The scale is at most this multiple of the nominal length. It changes only by the factor
  /// `scale_hysteresis`, and then to `scale_margin` times its target.
  double max_scale_ratio = 1e3;
  double scale_hysteresis = 10;
  double scale_margin = 1.5;
};

/// The constants of `SettlingTest`.
struct SettlingParameters {
  double min_window = 5;
  double window_fraction = 0.1;  ///< A window lasts this fraction of the time.
  /// Speeds of consecutive windows with a ratio below `max_contraction` form a geometric series,
  /// whose ratio is taken to be at least `min_contraction`.
  double max_contraction = 0.9;
  double min_contraction = 0.2;
  /// Otherwise a player settles below this speed, and stays settled below `max_drift`. Both are
  /// fractions of the tolerance.
  double settling_drift = 0.03;
  double max_drift = 0.1;
};

/// The constants of the phases of `learn`.
struct RunParameters {
  /// Units are estimated if the budget has this many rounds for each coordinate.
  Index unit_estimation_rounds = 200;
  /// A first estimate of a price below this lowers that price's unit.
  double max_price_unit = 0.1;
  /// The noise is measured again at `noise_growth` * round + `noise_delay`.
  Index noise_growth = 4;
  Index noise_delay = 500;
  double outdated_noise_ratio = 30;  ///< A level falls only by more than this factor.
  /// Learners that have not settled are checked after this many blocks, and then whenever the
  /// rounds have grown by `unsettled_growth`. For settled ones the factor is 3/2.
  Index first_check_blocks = 150;
  Index unsettled_growth = 3;
  /// Above this dimension, the check of a game with shared slots reads one cost in each play.
  Index max_joint_check_dimension = 1000;
  double default_tolerance = 1e-6;  ///< It applies to a method that states none.
  /// Rounded costs are treated as this level of noise, so that probes span the rounding steps.
  double rounding_noise_level = 1e-3;
  /// Rounding biases the answer by this fraction of the probe.
  double rounding_bias = 0.15;
  Index max_initial_backtracks = 30;  ///< It applies before any play has had finite costs.
  Index max_halvings = 30;            ///< The limit on halvings of the step after infinite costs.
  bool uses_best_responses = true;
  bool uses_newton_steps = true;
};

struct LearnerParameters {
  ScheduleParameters schedule;
  ProbeParameters probe;
  EstimatorParameters estimator;
  RadiusParameters radius;
  AdaptiveParameters adaptive;
  SecantRuleParameters secant;
  SettlingParameters settling;
  RunParameters run;
};

inline constexpr LearnerParameters default_learner_parameters;

}  // namespace nashkit::detail
