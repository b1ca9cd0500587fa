#pragma once

#include <iosfwd>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/bandit/learning_run.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>

namespace nashkit {

/// A run of `learn` that can be paused, saved, and continued after a cost has failed.
/// It refers to the game, which must outlive it.
template <ConvexGame Model, Method Options>
class Learning {
 public:
  /// Checks the options, and plays nothing.
  Learning(const Model& game, const Options& method, const LearnOptions& options = {})
      : run_{detail::erase_learning_game(game, options.seed),
             detail::erase_method<SetOf<Model>>(method), options} {}
  /// A temporary game would not outlive the run.
  Learning(const Model&& game, const Options& method, const LearnOptions& options = {}) = delete;

  /// Plays until the run ends, or `rounds` more have been played. After a `CostError` nothing is
  /// lost: the next call plays that round again.
  template <Observer Callback = detail::NoObserver>
  void advance(Index rounds, Callback&& observer = {}) {
    run_.advance(rounds, detail::erase_optional_observer(observer));
  }

  /// `running` until the run has ended.
  [[nodiscard]] Status status() const { return run_.get_status(); }

  /// The answer so far.
  [[nodiscard]] Outcome result() const { return run_.compute_result(); }

  /// Writes the whole state, to a stream opened in binary mode.
  void save(std::ostream& stream) const { detail::save_state(run_, stream); }

  /// Takes the state of a run with the same game, method and seed, or throws and keeps its own.
  /// The costs may have changed, so a run that had ended is `running` until `advance` has checked
  /// it.
  void load(std::istream& stream) { detail::load_state(run_, stream); }

  /// Saves or loads the state as part of a larger archive. An unfinished check starts again after a
  /// load.
  void serialize(Archive& archive) { run_.serialize(archive); }

 private:
  detail::LearningRun run_;
};

}  // namespace nashkit
