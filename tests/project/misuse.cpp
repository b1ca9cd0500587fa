// Each macro selects one mistake, which must not compile.

#ifdef EIGEN_EXPRESSION
#include <nashkit/search/execution/run.hpp>

auto misuse() {
  return nashkit::search([](nashkit::VectorView x) { return 2 * x; }, nashkit::Box{0, 1},
                         nashkit::KalaiSmorodinsky{});
}
#else
#include <nashkit/bandit/learn.hpp>

namespace nk = nashkit;

struct HalfLine {
  static nk::Index dimension() { return 1; }
  static void project(nk::VectorRef x) { x = x.cwiseMax(0.0); }
};

template <class Game, class Watch>
concept Watchable = requires(Game game, Watch watch) { nk::learn(game, {}, watch); };

void misuse() {
  const auto cost = [](nk::Index i, nk::VectorView a) { return a[i]; };
  const nk::Game game{std::vector{nk::Box{0, 1}}, cost};
  static_assert(!Watchable<decltype(game), int>);
#ifdef COST_SIGNATURE
  nk::Game{game.sets(), [](nk::VectorView a) { return a[0]; }};
#elifdef NOT_A_SET
  nk::Game{std::vector{std::pair{0.0, 1.0}}, cost};
#elifdef PROJECTION_ONLY
  nk::learn(nk::Game{std::vector{HalfLine{}}, cost});
#elifdef OBSERVER_SIGNATURE
  nk::learn(game, {}, [](nk::Index round) { return round < 10; });
#elifdef NOT_A_METHOD
  nk::learn(game, "Independent", {});
#endif
}
#endif
