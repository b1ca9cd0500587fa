#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The posterior distribution of the solution: each sample path is solved, and each contender gets
/// a loss on each path. The incumbent has the best score, and guides the acquisition function. The
/// answer is the best contender that is safe from failure. It refers to its candidate set.
struct SolutionPosterior {
  /// It uses the paths of `drawn` and their reflections.
  SolutionPosterior(const SurrogateModel& surrogate, const CandidateSet& candidates,
                    PosteriorSamples drawn, ThreadPool& threads)
      : set{candidates},
        samples{std::move(drawn).add_tails_and_reflections()},
        losses(std::ssize(set.contenders), samples.paths()),
        solutions(samples.paths()),
        solution_costs(samples.paths(), surrogate.objectives()),
        nash_gaps(samples.paths()),
        frames(2 * surrogate.objectives(), samples.paths()),
        extremes(frames.size(), -1),
        // On a box no sampled point is an equilibrium to the last digit.
        tolerance{surrogate.space().finite() ? 1e-7F : 1e-3F} {
    constexpr Index chunk_size = 64;
    threads.for_each((samples.paths() + chunk_size - 1) / chunk_size, [&](Index chunk, Index) {
      solve_paths(chunk * chunk_size, std::min((chunk + 1) * chunk_size, samples.paths()));
    });
    score_contenders(surrogate.predict_usability(take_rows(set.points, set.contenders)));
    const Rows order = find_lowest_indices(scores, scores.size());
    incumbent = order[0];
    choose_answer(surrogate, order);
  }

  [[nodiscard]] Vector point(Index contender) const {
    return get_row(set.points, set.contenders[contender]);
  }

  /// The paths on which some row is feasible.
  [[nodiscard]] Rows find_solved_paths() const {
    Rows paths = make_row_range(samples.paths());
    erase_rows_if(paths, [this](Index path) { return solutions[path] < 0; });
    return paths;
  }

  /// The mean gap over the paths, with a failure counted as a gap of 1.
  [[nodiscard]] float get_expected_gap(Index contender) const {
    float gap = 0;
    for (Index path = 0; path < losses.cols(); ++path) {
      gap += TableSolver::gap_of_loss(losses(contender, path));
    }
    gap /= static_cast<float>(losses.cols());
    return gap + (1 - gap) * risk[contender];
  }

  /// The probability that a contender violates a constraint.
  [[nodiscard]] float get_violation_probability(Index contender) const {
    float count = 0;
    for (Index path = 0; path < losses.cols(); ++path) {
      count += losses(contender, path) >= 1 ? 1 : 0;
    }
    return count / static_cast<float>(losses.cols());
  }

  const CandidateSet& set;
  PosteriorSamples samples;
  Eigen::MatrixXf losses;  ///< A row for each contender, a column for each path.
  Rows solutions;          ///< Each path's, as a row of the candidate set, or -1.
  Eigen::MatrixXf solution_costs;
  std::vector<float> nash_gaps;
  Eigen::MatrixXf frames;  ///< `TableResult::frame` of each solved path, if the solver has one.
  Rows extremes;           ///< The row that sets each entry of `frames`, or -1.
  float tolerance;         ///< The largest gap that counts as none.
  Eigen::ArrayXf risk;     ///< The probability that the simulator fails at each contender.
  Eigen::ArrayXf expected_loss;
  Eigen::ArrayXf probability;  ///< That each contender is a solution.
  Eigen::ArrayXf scores;       ///< What ranks the contenders; less is better.
  Index incumbent = 0;         ///< An index into the contenders, as is the answer.
  Index answer = 0;

 private:
  /// The best contender that is safe; none is only if every success was told from outside the
  /// space. An efficient answer is an exact reading unless a prediction is clearly better.
  void choose_answer(const SurrogateModel& surrogate, const Rows& order) {
    constexpr float reading_preference = 1.25F;
    constexpr float tolerable_doubt = 0.1F;
    constexpr float negligible_gap = 1e-3F;
    const auto safe =
        std::ranges::find_if(order, [&](Index k) { return surrogate.is_safe_answer(point(k)); });
    answer = safe == order.end() ? incumbent : *safe;
    const auto reading = std::ranges::find_if(order, [&](Index k) {
      return surrogate.is_observed(surrogate.training_data().row_of.find(point_key(point(k))));
    });
    if (!set.is_efficient || reading == order.end() || get_violation_probability(*reading) > 0) {
      return;
    }
    const float gap = get_expected_gap(answer);
    const float margin =
        std::max(set.confidence.doubts[set.contenders[answer]] - tolerable_doubt, 0.F) +
        (surrogate.space().complete() ? 0 : (reading_preference - 1) * gap + negligible_gap);
    if (get_violation_probability(answer) > 0 || get_expected_gap(*reading) < gap + margin) {
      answer = *reading;
    }
  }

  void solve_paths(Index first, Index last) {
    CostTable table = samples.make_table();
    TableResult result;
    for (Index path = first; path < last; ++path) {
      samples.fill(path, table);
      set.solver->solve(table, result);
      solutions[path] = result.row;
      nash_gaps[path] = result.nash_gap;
      std::copy_n(result.frame.data(), result.frame.size(), get_column_data(frames, path));
      std::ranges::copy(result.extremes, extremes.begin() + path * frames.rows());
      for (Index k = 0; k < table.objectives; ++k) {
        solution_costs(path, k) = table.values(std::max<Index>(result.row, 0), k);
      }
      for (Index k = 0; k < losses.rows(); ++k) {
        losses(k, path) = set.solver->loss(table, result, set.contenders[k]);
      }
    }
  }

  void score_contenders(const Vector& usability) {
    const float solved_loss = TableSolver::loss_of_gap(tolerance);
    for (Eigen::ArrayXf* values : {&risk, &expected_loss, &probability, &scores}) {
      assign_constant(*values, losses.rows(), 0);
    }
    for (Index path = 0; path < losses.cols(); ++path) {
      const float* column = get_column_data(losses, path);
      add_scaled(expected_loss.data(), losses.rows(), 1, column);
      transform_entries(
          probability.data(), losses.rows(),
          [solved_loss](auto count, auto loss) {
            return count + (loss <= solved_loss ? 1.F : 0.F);
          },
          probability.data(), column);
    }
    const auto path_count = static_cast<float>(losses.cols());
    for (Index k = 0; k < losses.rows(); ++k) {
      risk[k] = 1 - static_cast<float>(usability[k]);
      expected_loss[k] = expected_loss[k] / path_count + risk[k];
      probability[k] *= (1 - risk[k]) / path_count;
      scores[k] = expected_loss[k] - set.probability_weight * probability[k];
    }
  }
};

}  // namespace nashkit::detail
