#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/game/outcome.hpp>
#include <string>

namespace nashkit {
struct Curves;
struct ReplicateOptions;
}  // namespace nashkit

namespace nashkit::detail {

/// `Learning` for an erased game and method.
class LearningRun {
 public:
  /// It refers to `parameters`.
  LearningRun(const SharedGame& game, const SharedMethod& method, const LearnOptions& options,
              const LearnerParameters& parameters = default_learner_parameters);
  LearningRun(const LearningRun& other);
  LearningRun(LearningRun&& other) noexcept;
  LearningRun& operator=(LearningRun other) noexcept;
  ~LearningRun();

  /// `observer` may be empty.
  void advance(Index rounds, ErasedObserver<Progress> observer);
  [[nodiscard]] Status get_status() const;
  [[nodiscard]] Outcome compute_result() const;
  void serialize(Archive& archive);

 private:
  class Phases;

  std::unique_ptr<Phases> phases_;
};

Outcome run_with_checkpoint(const std::string& path, LearningRun run, Index rounds,
                            const ErasedObserver<Progress>& observer);

/// `copy_game(seed)` erases a copy of the game.
Curves replicate_runs(const std::function<SharedGame(std::uint64_t)>& copy_game,
                      const SharedMethod& method,
                      const std::function<double(const Outcome&)>& measure,
                      const ReplicateOptions& options);

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/learning_run_impl.hpp>
#endif
