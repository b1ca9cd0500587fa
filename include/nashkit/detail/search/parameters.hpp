#pragma once

#include <array>
#include <nashkit/core/types.hpp>

/// The tuning constants of the search. `benchmarks/ablation_search.cpp` switches off each policy,
/// model and guard by a share of 0 or a `uses_` flag. Distances are in the unit cube, and gaps are
/// differences of benefit ratios.
namespace nashkit::detail {

/// The last clamp(budget / `budget_divisor`, `least_count`, `max_count`) trials of a search.
struct FinalTrials {
  Index budget_divisor;
  Index least_count;
  Index max_count;
};

/// A share is the fraction of the steps on which `Planner` offers the trial to that policy.
struct PlannerParameters {
  double noise_test_share = 1;
  double confirmation_share = 1;
  double feasibility_share = 0.5;
  double tie_test_share = 0.5;
  double extreme_point_share = 0.5;
  double front_exploration_share = 0.5;
  double constraint_test_share = 1;

  /// These trials may confirm the answer.
  FinalTrials final_trials{.budget_divisor = 16, .least_count = 1, .max_count = 3};
  FinalTrials final_trials_after_failure{.budget_divisor = 8, .least_count = 2, .max_count = 6};
  /// If the incumbent's probability of violation is below this, `feasibility_share` does not apply.
  float max_violation_probability = 0.9F;
  /// Constraint tests start at this expected gap.
  double settled_gap = 0.02;
  /// The gain is the mean over the objectives, relative to their ranges.
  double least_constraint_test_gain = 0.02;
  double least_constraint_test_distance = 0.15;
};

struct FrontCheckParameters {
  Index scored_path_count = 256;
  /// An objective that has no effect on the solution gets this weight, since its range may be
  /// wrong.
  float least_weight = 0.1F;
  double negligible_gap = 2e-3;
  /// Tie tests start when evaluating the extreme points would change the gap by at most this.
  double max_tie_test_gap = 0.1;
  /// A pending trial covers the candidates within this distance.
  double pending_radius = 0.1;
};

struct CriterionParameters {
  Index max_challengers = 24;
  /// On this share of the steps, an incumbent above `max_incumbent_deviation` is evaluated.
  double incumbent_share = 0.5;
  float max_incumbent_deviation = 0.05F;
  /// On this share of the steps, an incumbent below `certain_gap` gives way to variance reduction.
  double exploration_share = 0.5;
  float certain_gap = 1e-4F;
  float certain_enumerated_gap = 1e-5F;
  /// This is tau in det(cov + tau I). It keeps a degenerate cloud from having volume 0.
  double sur_regularization = 1e-5;
  /// If log J varies by less over the candidates, `Sur` falls back on `KnowledgeGradient`.
  double least_sur_log_range = 1e-3;
};

/// The model of the mean of a noisy output.
struct MeanModelParameters {
  /// The hyperparameters, the mean and the noise are each updated this many times.
  Index round_count = 3;
  double identity_link_log_prior = -1.5;
  double log_inputs_log_prior = -5;
  double least_length_scale = 0.03;
  double max_length_scale = 100;
  /// The log variance of the process is normal, with these deviations below and above its median.
  double lower_variance_prior_deviation = 1;
  double upper_variance_prior_deviation = 2.5;
  double typical_logit_variance = 4;
  /// Under the logarithmic link the variance is a power of the mean, with a prior mode of 1.
  std::array<double, 5> variance_powers{0, 0.5, 1, 1.5, 2};
  double power_prior_deviation = 0.7;
  bool uses_dispersion_process = true;
  double dispersion_process_variance = 2;
  double dispersion_process_log_prior = -1;
  /// This bounds the variance of a reported variance, relative to its square.
  double least_square_variance = 0.05;
  /// Against the scatter of repeats, reported variances have the weight of this many readings.
  double reported_variance_prior_count = 4;
};

/// The repeats that decide whether an output is noisy.
struct NoiseTestParameters {
  /// Models of fewer results often mistake their own error for noise.
  Index least_result_count = 18;
  /// An output is exact once noise would have given its equal repeats with this probability.
  double significance = 0.02;
  /// A noisy reading with few possible values recurs with at most this probability.
  double max_coincidence = 0.6;
  /// In a finite game, an output has few possible values if this share of the points are ties.
  double least_tie_share = 0.2;
  /// Until repeats decide, an output is noisy if its fitted noise is this share of its variance.
  double least_noise_share = 0.02;
  /// A reading is anomalous if it is this many standard deviations of the other readings away from
  /// both their median and its leave-one-out prediction.
  double least_anomaly_score = 1.5;
  /// Anomalous readings are repeated until the simulator has reproduced this many points.
  Index confirmation_count = 2;
};

struct ModelParameters {
  MeanModelParameters mean;
  NoiseTestParameters noise_test;
  bool uses_squared_exponential = true;
  bool uses_log_inputs = true;
  bool uses_log_outputs = true;
  bool uses_polynomials = true;
  bool uses_rough_kernel = true;
  double squared_exponential_log_prior = -1;
  /// That kernel's length scales start at this multiple of the Matern kernel's.
  double squared_exponential_scale_ratio = 0.6;
  double log_inputs_log_prior = -2;
  double log_output_log_prior = -2;
  /// These two are subtracted from the log posterior once for each observation.
  double reversed_skew_penalty = 1.2;
  double log_inputs_penalty = 0.2;
  /// The weight discounts the likelihood of errors below `relative_resolution` of the efficient
  /// range.
  double excess_precision_weight = 0.85;
  double relative_resolution = 1e-3;
  /// The second kernel is fitted only if this gain for each observation would make it the best.
  double max_kernel_gain = 1;
  double least_censored_log_probability = -6;
  Index least_transform_rows = 6;
  /// Hyperparameters are fitted to at most the larger of these two counts of rows.
  Index max_fit_rows = 256;
  Index fit_rows_per_variable = 6;
  /// From this many rows on, hyperparameters change only when the model is selected again.
  Index max_refit_rows = 128;
  std::array<double, 3> roughness_ranges{0.3, 0.1, 0.03};
  std::array<double, 5> flag_length_scales{0.1, 0.25, 0.6, 1.5, 4};
  double max_flag_anisotropy = 3;
  double flag_noise_variance = 0.05;
  /// On a log scale, the unit of cost is at most this many typical distances from the least
  /// reading.
  double max_scale_ratio = 10;
  /// On a log scale, a path is at most this many times as far from the pivot as any reading.
  double max_log_extrapolation = 8;
  /// These bound an objective's range over the efficient readings, as a cost.
  double least_efficient_range = 1e-3;
  double max_efficient_range = 4;
  /// This caps each squared leave-one-out error, so that one kink does not inflate every variance.
  double max_squared_error = 25;
  /// The variance is multiplied by 1 + this times hyperparameters / observations.
  double hyperparameter_inflation = 2;
  /// Each sample path is multiplied by a log-normal factor with this deviation.
  double path_log_scale_deviation = 0.5;
};

struct FailureParameters {
  double label_noise_variance = 0.01;
  double least_length_scale = 0.1;
  /// A point with a lower probability of success is no candidate.
  double least_usable_probability = 0.5;
  /// An unevaluated answer needs this probability of success. The nearest failure must lie beyond
  /// `safe_distance`, and `safe_distance_ratio` times as far as the nearest success.
  double safe_probability = 0.99;
  double safe_distance = 0.1;
  double safe_distance_ratio = 100;
  /// After this many failures without a success, the centre of the space is tried.
  Index failure_count_for_center = 3;
  /// While most trials fail, the next lies about this fraction of the way from the successes to the
  /// nearest failure.
  double local_radius_ratio = 0.4;
};

/// As `generate_offspring` takes them.
struct EvolutionParameters {
  static constexpr Index all_rows = Index{1} << 30U;

  Index base_count = all_rows;        ///< The base is one of this many first rows.
  Index max_row_distance = all_rows;  ///< The other two parents are within this many rows of it.
  double least_step = 0.3;            ///< The step is uniform from this to 1.
  /// One variable gets normal noise, whose deviation is log-uniform up to `max_mutation`.
  double max_mutation = 0;
  double least_mutation_ratio = 0.01;
};

/// The local searches that refine the candidate pool.
struct RefinementParameters {
  /// Each round samples neighbours of the solution and the minima, and halves the radii.
  Index local_round_count = 6;
  Index solution_neighbor_count = 32;
  double solution_radius = 0.25;
  Index minimum_neighbor_count = 4;
  double minimum_radius = 0.04;
  /// A neighbour differs in about this many variables.
  Index perturbed_variable_count = 6;
  /// Each descent to the solution aims to lower its score by one of these fractions.
  std::array<float, 3> descent_improvements{0.3F, 0.06F, 0.01F};
  std::array<double, 3> descent_penalties{30, 300, 3000};
  Index descent_evaluations = 30;
  /// Below an output's floor its slope falls to 0 over this width, on the standard scale.
  double floor_fade_width = 0.03;
  EvolutionParameters evolution{.base_count = 3};
  /// The population has one more parent for each variable.
  Index least_parent_count = 8;
  Index generation_count = 16;
  /// The objectives' minima share these generations.
  Index total_minimum_generations = 64;
  Index least_minimum_generations = 8;
};

struct CandidateParameters {
  float dominance_tolerance_scale = 1;

  bool uses_corner_readings = true;
  bool uses_anchors = true;
  bool uses_anchor_restarts = true;
  bool uses_partial_moves = true;
  bool uses_boundary_samples = true;
  bool uses_shifted_boundaries = true;
  bool uses_dominating_rows = true;
  bool uses_infeasible_starts = true;
  bool uses_feasible_improvements = true;
};

/// The uniform sample of the region in which the constraint outputs are met.
struct FeasibleSampleParameters {
  /// The region gets its own sample if the space's has more than this many points for each in it.
  Index max_dilution = 32;
  Index max_dense_dilution = 8;
  /// If `least_count` points are feasible, rejection sampling aims at `target_count`.
  Index least_count = 48;
  Index target_count = 1024;
  /// Otherwise subset simulation runs, with these sizes.
  Index walker_count = 256;
  Index max_levels = 24;
  Index max_shrinkages = 4;
  Index dense_round_count = 8;
  /// One point of each kind of sample is as accurate as this many independent ones.
  double low_discrepancy_efficiency = 8;
  double walk_efficiency = 0.25;
};

struct CopulaParameters {
  Index marginal_sample_size = 4096;
  /// A probe's importance is its probability of feasibility plus this times its standard deviation.
  double feasibility_deviation_weight = 8;
  float rank_bandwidth = 0.1F;
};

struct NashParameters {
  /// A player's strategies are all tested if they are at most this many divided by the players.
  Index max_listed_deviations = 8192;
  Index deviations_per_variable = 32;
  Index max_sampled_deviations = 96;
  /// Sampled deviations cover the cube and this margin, so that some are clamped to its faces.
  double overshoot = 0.05;
  /// Further deviations lie near each candidate, at radii that decay geometrically.
  Index local_deviation_count = 12;
  double local_radius = 0.1;
  double local_radius_decay = 0.65;
  double least_radius_ratio = 0.03;
  /// Chains of best replies add about `points_per_round` points in each round.
  Index round_count = 7;
  Index points_per_round = 1500;
  Index max_chain_count = 16;
  Index max_newton_iterations = 10;
  double max_newton_step = 0.3;
  /// Stationary points that are closer than this are one.
  double least_separation = 1e-3;
  /// After a failure, this many evaluated points are candidates too.
  Index fallback_count = 4;
  /// On a box, a gain up to this cost counts as none.
  float continuous_tolerance = 1e-3F;
  /// In a finite game, this weight on a candidate's probability makes its loss a tie-breaker.
  float probability_weight = 100;
  /// Above this probability of an equilibrium, the status is never `no_pure_equilibrium`.
  double max_existence_probability = 0.05;
  /// These two select `SearchResult::equilibria`.
  float least_listed_probability = 0.1F;
  double equilibrium_separation = 0.1;
};

struct MixedParameters {
  Index path_count = 256;
  Index max_joint_points = 1024;
  /// Smaller probabilities of a strategy are set to 0.
  double least_probability = 1e-5;
  /// This weight on a trial's variance breaks ties between scores.
  double variance_weight = 1e-6;
  /// A table is rough if one value makes up 1 / `tie_divisor` of its readings.
  Index tie_divisor = 3;
  /// A strategy that has never succeeded is no deviation after this many failures.
  Index conclusive_failure_count = 3;
  /// Against the scatter of an entry's readings, the noise model has the weight of this many.
  double noise_prior_count = 3;
  /// The part of an entry's squared error beyond this many noise variances is its own effect.
  double significant_squared_error = 4;
  /// In a table with many ties, the effects and the noise each have at least this share of the
  /// readings' variance.
  double tied_variance_share = 0.5;
};

/// An exact reading replaces a predicted answer if its expected gap is within these margins.
struct AnswerParameters {
  float relative_reading_margin = 0.25F;
  float absolute_reading_margin = 1e-3F;
  /// The prediction's relative deviation above this adds to the margin.
  float tolerated_deviation = 0.1F;
};

/// The predicted Pareto front.
struct FrontParameters {
  /// Descents minimise each objective, and this many random weighted sums.
  Index mixture_count = 8;
  double least_weight = 0.02;
  Index generation_count = 8;
  EvolutionParameters evolution{.max_row_distance = 8, .max_mutation = 0.3};
  /// An unevaluated point needs this probability of feasibility.
  double least_feasibility = 0.7;
};

struct SearchParameters {
  PlannerParameters planner;
  FrontCheckParameters front_check;
  CriterionParameters criterion;
  ModelParameters model;
  FailureParameters failures;
  RefinementParameters refinement;
  CandidateParameters candidates;
  FeasibleSampleParameters feasible_sample;
  CopulaParameters copula;
  NashParameters nash;
  MixedParameters mixed;
  AnswerParameters answer;
  FrontParameters front;
};

}  // namespace nashkit::detail
