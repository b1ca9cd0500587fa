#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/space/space_sampler.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/solution.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The validated arguments of a search. The results that are loaded or told may raise the budget,
/// and extend the fixed axes of the space.
struct SearchProblem {
  SearchProblem(const Space& user_space, const Solution& solution, SearchOptions user_options,
                const SearchParameters& search_parameters)
      : options{validate_options(std::move(user_options), solution)},
        parameters{search_parameters},
        space{user_space, options.feasible, options.variable_constraints},
        strategy{solution.get_strategy()} {
    check_names();
    const OutputMap named{options.objectives, options.constraints};
    constraint_count_ = std::max(named.get_constraint_count(), options.constraints);
    require(strategy->accepts_constraints() || (constraint_count_ == 0 && options.targets.empty()),
            "the {} solution takes neither constraints nor targets", solution.get_name());
    if (auto standard = strategy->standardize(named)) {
      strategy = std::move(standard);
    }
    space.set_sample(SpaceSampler{space, options.seed}.draw());
    // All arguments that fix the number of outputs must agree, before any evaluation.
    for (const Index objectives :
         {strategy->get_objective_count(space), std::ssize(options.targets),
          std::ssize(options.noise_variances) - constraint_count_}) {
      if (objectives > 0) {
        check_output_count(objectives + constraint_count_);
        check_name_count(objectives + constraint_count_);
      }
    }
  }

  [[nodiscard]] Index get_initial_count() const {
    return options.initial.value_or(std::min(space.get_dimension() + space.get_input_count() + 2,
                                             (options.evaluations + 1) / 2));
  }

  /// A model of the initial design alone is overconfident, so this many results must first test it.
  [[nodiscard]] Index get_least_tested_count() const {
    return get_initial_count() + space.get_input_count() + 2;
  }

  /// The number of results from which repeats test whether the outputs are noisy.
  [[nodiscard]] Index get_noise_test_count() const {
    if (options.noise == Noise::none) {
      return get_least_tested_count();  // only anomalous readings are repeated
    }
    return std::max(get_least_tested_count(), parameters.model.noise_test.least_result_count);
  }

  /// The same for the default initial design. From this many results on, a large fitted noise is
  /// taken for real until repeats show otherwise.
  [[nodiscard]] Index get_noise_model_count() const {
    const Index default_count = space.get_dimension() + 2 * space.get_input_count() + 4;
    return std::min(get_noise_test_count(),
                    std::max(default_count, parameters.model.noise_test.least_result_count));
  }

  [[nodiscard]] NoiseDeclaration get_noise_declaration() const {
    const bool is_deterministic = options.noise == Noise::none;
    return {.variances = options.noise_variances.empty()
                             ? Vector{{is_deterministic ? 0 : not_a_number}}
                             : to_vector(options.noise_variances),
            .is_deterministic = is_deterministic,
            .takes_seed = takes_seed && !is_deterministic};
  }

  void check_output_count(Index outputs) const {
    check_range("the number of outputs", outputs, 1, max_outputs);
    require(outputs > constraint_count_,
            "constraints is {}, but there are {} outputs; at least one must be an objective",
            constraint_count_, outputs);
    const Index objectives = outputs - constraint_count_;
    strategy->check_objective_count(space, objectives);
    require(options.targets.empty() || std::ssize(options.targets) == objectives,
            "targets has {} entries, but there are {} objectives", options.targets.size(),
            objectives);
    require(options.noise_variances.empty() || std::ssize(options.noise_variances) == outputs,
            "noise_variances has {} entries, but there are {} outputs",
            options.noise_variances.size(), outputs);
  }

  /// Zero outputs means that their number is not yet known.
  void check_name_count(Index outputs) const {
    const Index names = std::ssize(options.objectives);
    require(names == 0 || outputs == 0 || names == outputs,
            "objectives has {} names, but there are {} outputs; give one name for each output, "
            "constraints included, or none",
            names, outputs);
  }

  void check_point(const Vector& point) const {
    require(point.size() == space.get_dimension(),
            "point has {} coordinates; the space has {} variables", point.size(),
            space.get_dimension());
    const Vector unit = space.to_unit_point(point);
    for (Index j = 0; j < unit.size(); ++j) {
      const Axis& axis = space.get_axes()[j];
      if (!std::isfinite(point[j]) || (axis.lower < axis.upper && !(std::abs(unit[j]) < 1e6))) {
        require(false,
                "point is {}; it must be finite, near the space, and positive where on a log scale",
                to_string(point));
      }
      require(!axis.is_categorical() || axis.holds(point[j]),
              "{} is {}; it must be the index of a label, from 0 to {}", axis.name, point[j],
              axis.upper);
    }
  }

  /// For `count` outputs. They are numbered if the names do not fit.
  [[nodiscard]] OutputMap make_output_map(Index count) const {
    return OutputMap{std::ssize(options.objectives) == count
                         ? options.objectives
                         : OutputList{make_numbered_names(count)},
                     options.constraints};
  }

  /// `output_count` is that of the earlier results, or 0 if there are none.
  void check_entry(const JournalEntry& entry, Index output_count) const {
    check_range("id", entry.id, 0, Index{1} << 53U);
    check_point(entry.point);
    if (entry.event != TrialEvent::done) {
      return;
    }
    const Index outputs = entry.outputs.size();
    require(output_count == 0 || outputs == output_count,
            "trial {} has {} outputs; the earlier results have {}", entry.id, outputs,
            output_count);
    check_output_count(outputs);
    require(entry.noise.size() == 0 || entry.noise.size() == outputs,
            "noise_variances has {} entries; it needs one for each of {} outputs",
            entry.noise.size(), outputs);
    check_variances("noise_variances", entry.noise);
  }

  SearchOptions options;
  SearchParameters parameters;
  SearchSpace space;
  std::shared_ptr<const SolutionStrategy> strategy;
  bool takes_seed = false;  ///< The simulator does, as far as is known.

 private:
  /// Names are compared as the journal writes them.
  void check_names() const {
    std::vector<std::string> names = list_names(options.objectives);
    if (names.empty()) {
      return;
    }
    for (const Axis& axis : space.get_axes()) {
      names.push_back(axis.name);
    }
    for (std::string& name : names) {
      name = csv::clean_text(name);
    }
    for (const std::string& name : names) {
      require(!name.empty() && std::ranges::count(names, name) == 1,
              "the name \"{}\" is blank or repeated; each variable and output needs its own", name);
    }
  }

  static void validate_outputs(const SearchOptions& options) {
    const Index count = std::ssize(options.objectives);
    check_range("the number of names in objectives", count, 0, max_outputs);
    for (Index k = 0; k < count; ++k) {
      const Output& output = options.objectives[k];
      require(std::isfinite(output.limit), "the limit of {} is {}; it must be finite", output.name,
              output.limit);
      require(output.goal != Output::Goal::maximize ||
                  (k < count - options.constraints && options.targets.empty()),
              "{} is maximised, so it can have no target, nor be among the last {} outputs, which "
              "are constraints",
              output.name, options.constraints);
    }
    require(count == 0 || !std::ranges::all_of(options.objectives, &Output::is_constraint),
            "all {} entries of objectives are constraints; at least one must be an objective",
            count);
  }

  static SearchOptions validate_options(SearchOptions options, const Solution& solution) {
    check_range("evaluations", options.evaluations, 1, max_evaluations);
    check_range("new_evaluations", options.new_evaluations.value_or(0), 0, max_evaluations);
    check_range("initial", options.initial.value_or(1), 1,
                options.new_evaluations ? max_evaluations : options.evaluations);
    check_range("constraints", options.constraints, 0, max_outputs - 1);
    check_range("threads", options.threads, 1, max_threads);
    check_range("workers", options.workers, 1, max_threads);
    require(options.tolerance >= 0 && options.tolerance < 1,
            "tolerance is {}; it must be at least 0 and below 1", options.tolerance);
    require(options.journal_patience >= 0, "journal_patience is {}; it must be at least 0",
            options.journal_patience);
    check_variances("noise_variances", options.noise_variances);
    require(options.noise != Noise::none || options.noise_variances.empty(),
            "noise is none, yet noise_variances is given; choose one of them");
    for (const double target : options.targets) {
      require(std::isfinite(target), "targets holds {}; each must be finite", target);
    }
    check_range("criterion.points", options.criterion.get_sizes().points, 16, max_candidate_points);
    check_range("criterion.paths", options.criterion.get_sizes().paths, 4, max_paths);
    validate_outputs(options);
    options.criterion.validate(solution);
    return options;
  }

  Index constraint_count_ = 0;
};

}  // namespace nashkit::detail
