// Times every entry point of the learning half beside a baseline or a floor.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <nashkit/learn.hpp>

#include "benchmarks/learning/hand_loop.hpp"
#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"

namespace {

namespace nk = nashkit;
using nk::Index;
using nk::Vector;
using support::keep;
using support::seconds_for;

struct Timing {
  double ours;
  double baseline;
};

/// Measures each row in a process of its own, so that the peak memory is that row's.
struct Table {
  std::string only;

  void row(const std::string& name, const std::string& size, const char* baseline,
           const std::function<Timing()>& measure) const {
    if (!name.contains(only)) {
      return;
    }
    std::fflush(stdout);
    if (fork() == 0) {
      const Timing timing = measure();
      fmt::print("| {} | {} | {:.3g} | {} | {:.3g} | {:.2f} | {:.0f} |\n", name, size,
                 1e9 * timing.ours, baseline, 1e9 * timing.baseline, timing.baseline / timing.ours,
                 support::peak_megabytes());
      std::fflush(stdout);
      _exit(0);
    }
    wait(nullptr);
  }
};

nk::Box unit_box(Index size) { return {Vector::Zero(size), Vector::Ones(size)}; }

nk::Game<nk::Box, speed::Ring> ring(Index players, Index size) {
  return {std::vector(players, unit_box(size)), speed::Ring{size}};
}

/// For one coordinate and round.
double time_hand_loop(Index players, Index size) {
  const Index rounds = std::max<Index>(20, 1'000'000 / (players * size));
  return seconds_for([&] { keep(speed::hand_loop(players, size, rounds)); }) /
         static_cast<double>(players * size * rounds);
}

/// Times are for one coordinate and round.

template <nk::Method Method>
void time_method(const Table& table, const std::string& name, const Method& method, Index players,
                 Index size, bool live) {
  const Index rounds = std::max<Index>(200, 6'000'000 / (players * size));
  const auto per_draw = [&](const std::function<void()>& work) {
    const auto count = static_cast<double>(players * size * rounds);
    return Timing{seconds_for(work) / count, time_hand_loop(players, size)};
  };
  const auto play = [&] {
    std::vector<nk::Player<nk::Box, Method>> agents;
    agents.reserve(players);
    for (Index i = 0; i < players; ++i) {
      agents.emplace_back(i, unit_box(size), method, nk::PlayerOptions{.seed = 1});
    }
    Vector action(players * size);
    for (Index round = 0; round < rounds; ++round) {
      for (Index i = 0; i < players; ++i) {
        action.segment(i * size, size) = agents[i].act();
      }
      for (Index i = 0; i < players; ++i) {
        agents[i].observe(speed::Ring{size}(i, action));
      }
    }
  };
  const std::string shape = fmt::format("{} x {}", players, size);
  table.row("learn " + name, shape, "hand loop", [&] {
    const auto game = ring(players, size);
    return per_draw([&] { keep(nk::learn(game, method, {.rounds = rounds})); });
  });
  if (live) {
    table.row("Player " + name, shape, "hand loop", [&] { return per_draw(play); });
  }
}

void time_methods(const Table& table) {
  for (const auto& [players, size] :
       {std::pair<Index, Index>{3, 4}, {30, 4}, {47, 6}, {1000, 24}, {70'000, 1}, {1'000'000, 1}}) {
    const bool live = players <= 1000;
    time_method(table, "OnePoint", nk::OnePoint{}, players, size, live);
    time_method(table, "Independent", nk::Independent{}, players, size, live);
    time_method(table, "Coordinated", nk::Coordinated{.slots = players * size, .tolerance = 0},
                players, size, live);
    time_method(table, "ResidualFeedback", nk::ResidualFeedback{}, players, size, players == 30);
  }
}

/// Other sets, a shared constraint and two threads. The hand loop is still that on boxes.
template <nk::Method Method>
void time_variants(const Table& table, const std::string& name, const Method& method) {
  constexpr Index players = 20'000;
  constexpr Index size = 4;
  constexpr Index rounds = 200;
  const auto add_row = [&](const char* variant, const auto& game) {
    table.row(fmt::format("learn {}, {}", name, variant), "20000 x 4", "hand loop", [&] {
      return Timing{seconds_for([&] { keep(nk::learn(game, method, {.rounds = rounds})); }) /
                        (players * size * rounds),
                    time_hand_loop(players, size)};
    });
  };
  const auto make_game = [](const nk::Budget& set) {
    return nk::Game{std::vector(players, set), speed::Ring{size}};
  };
  add_row("simplex", make_game(nk::Simplex{size}));
  add_row("budget", make_game({unit_box(size), 1.5}));
  add_row("shared row",
          ring(players, size)
              .subject_to(nk::Matrix::Ones(1, players * size), Vector::Constant(1, players)));
  table.row("learn " + name + ", 2 threads", "1000000 x 1", "1 thread", [&] {
    const auto game = ring(1'000'000, 1);
    const auto time_run = [&](Index threads) {
      const auto start = std::chrono::steady_clock::now();
      keep(nk::learn(game, method, {.rounds = rounds, .threads = threads}));
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
             (1e6 * rounds);
    };
    return Timing{time_run(2), time_run(1)};
  });
}

/// Times are for one projection of a point that is well outside.
void time_projections(const Table& table) {
  for (const Index size : {4, 24, 240}) {
    nk::Random random{size};
    nk::Matrix points(size, 64);
    nk::Matrix faces(2 * size, size);
    random.fill_normal(Vector::Map(points.data(), points.size()));
    random.fill_normal(Vector::Map(faces.data(), faces.size()));
    Vector x(size);
    const auto each = [&](const auto& project) {
      return seconds_for([&] {
               for (Index k = 0; k < points.cols(); ++k) {
                 project(x = points.col(k));
                 keep(x[0]);
               }
             }) /
             64;
    };
    const auto row = [&](const char* name, const auto& make, const char* baseline,
                         const auto& floor) {
      table.row(fmt::format("project {}", name), fmt::format("{}", size), baseline, [&] {
        const auto set = make();
        return Timing{each([&](Vector& point) { set.project(point); }), each(floor)};
      });
    };
    std::vector<double> sorted;
    const auto sorting = [&](Vector& point) { speed::project_by_sorting(point, sorted); };
    const auto scaling = [](Vector& point) { point /= 1 + point.norm(); };
    const auto testing = [&](Vector& point) { keep(faces.lazyProduct(point).maxCoeff()); };
    row("Box", [&] { return unit_box(size); }, "normalising", scaling);
    row("Ball", [&] { return nk::Ball{Vector::Zero(size), 1}; }, "normalising", scaling);
    row("Simplex", [&] { return nk::Simplex{size}; }, "sorting", sorting);
    row("Budget", [&] { return nk::Budget{unit_box(size), 0.3 * size}; }, "sorting", sorting);
    row(
        "ProductSet", [&] { return nk::ProductSet{unit_box(size / 2), nk::Simplex{size / 2}}; },
        "sorting", sorting);
    row(
        "Polytope", [&] { return nk::Polytope{faces, Vector::Ones(2 * size)}; }, "testing A x <= b",
        testing);
    table.row("build Polytope", fmt::format("{}", size), "one projection", [&] {
      const nk::Polytope set{faces, Vector::Ones(2 * size)};
      return Timing{seconds_for([&] { keep(nk::Polytope{faces, Vector::Ones(2 * size)}); }),
                    each([&](Vector& point) { set.project(point); })};
    });
  }
}

/// Times are for one call. The floor is the oracle alone, called as often.
void time_analyses(const Table& table) {
  for (const Index players : {3, 30, 300}) {
    Index calls = 0;
    const speed::Ring cost{4};
    const nk::Game game{std::vector(players, unit_box(4)), [&](Index i, nk::VectorView a) {
                          ++calls;
                          return cost(i, a);
                        }};
    const Vector profile = Vector::Constant(4 * players, 0.4);
    const auto row = [&](const char* name, const std::function<void()>& work) {
      table.row(name, fmt::format("{} x 4", players), "oracle alone", [&] {
        work();
        const auto count = static_cast<double>(calls);
        return Timing{seconds_for(work), count * seconds_for([&] { keep(cost(1, profile)); })};
      });
    };
    row("solve", [&] { keep(nk::solve(game)); });
    row("gap", [&] { keep(nk::gap(game, profile)); });
    row("regret, 1000 rounds", [&] { keep(nk::regret(game, profile.replicate(1, 1000))); });
  }
}

void time_replicate(const Table& table) {
  table.row("replicate, 2 threads", "30 x 4, 20 runs", "1 thread", [] {
    const auto elapsed = [](Index threads) {
      const auto start = std::chrono::steady_clock::now();
      keep(nk::replicate(ring(30, 4), nk::Independent{},
                         [](const nk::Outcome& outcome) { return outcome.error; },
                         {.threads = threads}));
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    return Timing{elapsed(2), elapsed(1)};
  });
}

}  // namespace

int main(int argc, char** argv) {
  Table table;
  return support::run(argc, argv, "Times the learning half of the library.",
                      {{"--only", &table.only, "Run the rows whose name holds this text"}}, [&] {
                        fmt::print("| Work | Size | ns | Baseline | ns | Speed-up | Peak MB |\n");
                        fmt::print("|---|---|---|---|---|---|---|\n");
                        time_methods(table);
                        time_variants(table, "OnePoint", nk::OnePoint{});
                        time_variants(table, "Independent", nk::Independent{});
                        time_variants(table, "Coordinated", nk::Coordinated{.tolerance = 0});
                        time_projections(table);
                        time_analyses(table);
                        time_replicate(table);
                      });
}
