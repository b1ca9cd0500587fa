#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The posterior distribution of the solution: each sample path is solved, and each solution
/// candidate gets a loss on each path. The incumbent has the best score, and guides the acquisition
/// function. The answer is the best solution candidate that is safe from failure. It refers to its
/// candidate set.
struct SolutionPosterior {
  /// It uses the paths of `drawn` and their reflections.
  SolutionPosterior(const SurrogateModel& surrogate, const CandidateSet& candidates,
                    PosteriorSamples drawn, ThreadPool& threads)
      : set{candidates},
        samples{std::move(drawn).add_tails_and_reflections()},
        losses(std::ssize(set.solution_candidate_rows), samples.get_path_count()),
        solutions(samples.get_path_count()),
        solution_costs(samples.get_path_count(), surrogate.get_objective_count()),
        nash_gaps(samples.get_path_count()),
        frames(2 * surrogate.get_objective_count(), samples.get_path_count()),
        extremes(frames.size(), -1),

        tolerance{surrogate.get_space().is_finite()
                      ? 1e-7F
                      : surrogate.get_parameters().nash.continuous_tolerance} {
    constexpr Index chunk_size = 64;
    threads.for_each((samples.get_path_count() + chunk_size - 1) / chunk_size, [&](Index chunk,
                                                                                   Index) {
      solve_paths(chunk * chunk_size, std::min((chunk + 1) * chunk_size, samples.get_path_count()));
    });
    score_candidates(
        surrogate.predict_usability(take_rows(set.points, set.solution_candidate_rows)));
    const Rows order = find_lowest_indices(scores, scores.size());
    incumbent = order[0];
    choose_answer(surrogate, order);
  }

  [[nodiscard]] Vector get_point(Index candidate) const {
    return get_row(set.points, set.solution_candidate_rows[candidate]);
  }

  /// The paths on which some row is feasible.
  [[nodiscard]] Rows find_solved_paths() const {
    Rows paths = make_row_range(samples.get_path_count());
    erase_rows_if(paths, [this](Index path) { return solutions[path] < 0; });
    return paths;
  }

  /// The mean gap over the paths, with a failure counted as a gap of 1.
  [[nodiscard]] float get_expected_gap(Index candidate) const {
    float gap = 0;
    for (Index path = 0; path < losses.cols(); ++path) {
      gap += TableSolver::convert_loss_to_gap(losses(candidate, path));
    }
    gap /= static_cast<float>(losses.cols());
    return gap + (1 - gap) * failure_probability[candidate];
  }

  /// The probability that a solution candidate violates a constraint.
  [[nodiscard]] float get_violation_probability(Index candidate) const {
    return static_cast<float>((losses.row(candidate).array() >= 1).count()) /
           static_cast<float>(losses.cols());
  }

  const CandidateSet& set;
  PosteriorSamples samples;
  Eigen::MatrixXf losses;  ///< A row for each candidate, a column for each path.
  Rows solutions;          ///< Each path's, as a row of the candidate set, or -1.
  Eigen::MatrixXf solution_costs;
  std::vector<float> nash_gaps;
  Eigen::MatrixXf frames;  ///< `TableResult::frame` of each solved path, if the solver has one.
  Rows extremes;           ///< The row that sets each entry of `frames`, or -1.
  float tolerance;         ///< The largest gap that counts as none.
  Eigen::ArrayXf
      failure_probability;  ///< The probability that the simulator fails at each candidate.
  Eigen::ArrayXf expected_loss;
  Eigen::ArrayXf probability;  ///< That each candidate is a solution.
  Eigen::ArrayXf scores;       ///< What ranks the candidates; less is better.
  Index incumbent = 0;         ///< An index into the candidates, as is the answer.
  Index answer = 0;

 private:
  /// The best solution candidate that is safe; none is only if every success was told from outside
  /// the space. An efficient answer is an exact reading unless a prediction is clearly better.
  void choose_answer(const SurrogateModel& surrogate, const Rows& order) {
    const AnswerParameters& parameters = surrogate.get_parameters().answer;
    const auto safe = std::ranges::find_if(
        order, [&](Index k) { return surrogate.is_safe_answer(get_point(k)); });
    answer = safe == order.end() ? incumbent : *safe;
    const auto reading = std::ranges::find_if(order, [&](Index k) {
      return surrogate.is_observed(
          surrogate.get_training_data().row_of.find(compute_point_key(get_point(k))));
    });
    if (!set.is_efficient || reading == order.end() || get_violation_probability(*reading) > 0) {
      return;
    }
    const float gap = get_expected_gap(answer);
    const float margin =
        std::max(set.confidence.relative_deviations[set.solution_candidate_rows[answer]] -
                     parameters.tolerated_deviation,
                 0.F) +
        (surrogate.get_space().is_enumerated()
             ? 0
             : parameters.relative_reading_margin * gap + parameters.absolute_reading_margin);
    if (get_violation_probability(answer) > 0 || get_expected_gap(*reading) < gap + margin) {
      answer = *reading;
    }
  }

  void solve_paths(Index first, Index last) {
    CostTable table = samples.make_table();
    TableResult result;
    for (Index path = first; path < last; ++path) {
      samples.fill_table(path, table);
      set.solver->solve(table, result);
      solutions[path] = result.row;
      nash_gaps[path] = result.nash_gap;
      frames.col(path).head(result.frame.size()) = result.frame;
      std::ranges::copy(result.extremes, extremes.begin() + path * frames.rows());
      solution_costs.row(path) =
          table.values.row(std::max<Index>(result.row, 0)).head(table.objective_count);
      for (Index k = 0; k < losses.rows(); ++k) {
        losses(k, path) = set.solver->compute_loss(table, result, set.solution_candidate_rows[k]);
      }
      // Under noise some paths have a tiny front. If falling short of their disagreement point cost
      // more than meeting it, an end of the front would be the safest answer.
      if (!set.confidence.is_noisy.empty() && set.solver->has_frame() && result.row >= 0 &&
          result.score < 1) {
        const float max_loss = TableSolver::convert_gap_to_loss(1 - result.score);
        auto path_losses = losses.col(path).array();
        path_losses = (path_losses < 1).select(path_losses.min(max_loss), path_losses);
      }
    }
  }

  void score_candidates(const Vector& usability) {
    const float solved_loss = TableSolver::convert_gap_to_loss(tolerance);
    const auto path_count = static_cast<float>(losses.cols());
    expected_loss = probability = Eigen::ArrayXf::Zero(losses.rows());
    for (Index path = 0; path < losses.cols(); ++path) {
      expected_loss += losses.col(path).array();
      probability += (losses.col(path).array() <= solved_loss).cast<float>();
    }
    failure_probability = 1 - usability.array().cast<float>();
    expected_loss = expected_loss / path_count + failure_probability;
    probability *= (1 - failure_probability) / path_count;
    scores = expected_loss - set.probability_weight * probability;
  }
};

}  // namespace nashkit::detail
