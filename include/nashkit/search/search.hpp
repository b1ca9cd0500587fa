#pragma once

#include <filesystem>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/declarations.hpp>
#include <nashkit/search/model_checks.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/solution.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// Bayesian optimization with an ask-and-tell interface: ask for trials, run them anywhere, and
/// tell the results in any order. The trials depend only on the arguments and on the earlier
/// trials, so a search resumed from its journal equals an uninterrupted one. It is not thread-safe.
class Search {
 public:
  /// Validates the arguments, and loads `options.journal` and `options.imports`.
  Search(const Space& space, Solution solution, SearchOptions options = {});
  /// Takes over the other search and its journal.
  Search(Search&& other) noexcept;
  /// Takes over the other search and its journal.
  Search& operator=(Search&& other) noexcept;
  ~Search();

  /// The options that it was given, with the `evaluations` that `new_evaluations` implies.
  [[nodiscard]] const SearchOptions& options() const;

  /// Whether to stop asking: the trial count has reached `evaluations`, the space is exhausted, or
  /// the uncertainty is within `tolerance`. Trials may still be pending.
  [[nodiscard]] bool done() const;

  /// The next trial, chosen in view of the pending ones. The budget does not limit it.
  [[nodiscard]] Trial ask();

  /// `count` trials, or fewer if the space is exhausted.
  [[nodiscard]] std::vector<Trial> ask(Index count);

  /// The outputs of a pending trial, with their noise variances if known. An output that is not
  /// finite makes the trial a failure, though the models use the other outputs. Every exception
  /// quotes the result, and one that only disagrees with the names in `objectives` is recorded
  /// first.
  void tell(Index id, VectorView outputs, VectorView noise_variances = Vector{});

  /// A result from elsewhere. It counts toward the budget and the initial design. At the exact
  /// point of a pending trial, it is that trial's result. Otherwise an output of NaN is missing,
  /// and no failure.
  void tell(VectorView point, VectorView outputs, VectorView noise_variances = Vector{});

  /// Results from elsewhere, one to a row. All are recorded or none, also if the process dies.
  void tell_all(MatrixView points, MatrixView outputs, MatrixView noise_variances = Matrix{});

  /// Takes the results of a CSV file that has a column for each variable and output, or of a
  /// journal with those names. It takes all or none, skips those that the search already holds, and
  /// returns how many it took. Throws `JournalError` with the line and the cause.
  Index import_results(const std::filesystem::path& path);

  /// Records that the trial cannot be run. It counts toward the budget, and the search learns to
  /// avoid its region.
  void fail(Index id, std::string reason = {});

  /// Makes a pending or failed trial pending again after a transient failure, at no cost to the
  /// budget.
  void retry(Index id, std::string reason = {});

  /// The trials that were asked and have no result.
  [[nodiscard]] std::vector<Trial> pending() const;

  /// The counts of evaluations and failures, and the uncertainty.
  [[nodiscard]] SearchProgress progress() const;

  /// The best answer from the results so far.
  [[nodiscard]] SearchResult result() const;

  /// The models' outputs at the rows of `points`. It needs a successful evaluation.
  [[nodiscard]] SearchPrediction predict(MatrixView points) const;

  /// The models' leave-one-out errors. It needs three successful evaluations.
  [[nodiscard]] CrossValidation cross_validate() const;

  /// \cond
  Search(const Space& space, const Solution& solution, SearchOptions options,
         const detail::SearchParameters& parameters);
  [[nodiscard]] detail::TrialStore& get_store();
  /// \endcond

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/search_impl.hpp>
#endif
