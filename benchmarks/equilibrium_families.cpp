// How often `solve`, `learn` and `gap` are right on generated games with known equilibria.

#include <nashkit/learn.hpp>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/families/families.hpp"

namespace {

namespace nk = nashkit;
using nk::Index;

struct Settings {
  Index first_seed = 1000;
  Index count = 50;
  std::string family;
  std::vector<std::string> methods{"solve", "learn", "gap"};
  Index verbosity = 0;

  [[nodiscard]] bool includes(std::string_view method) const {
    return std::ranges::contains(methods, method);
  }
};

struct Tally {
  void add(const games::Grade& grade, const nk::Outcome& outcome) {
    right += grade.is_right ? 1 : 0;
    converged += outcome.status == nk::Status::converged ? 1 : 0;
    false_claims += grade.is_false_claim ? 1 : 0;
    understated += grade.is_error_understated ? 1 : 0;
    rounds.push_back(static_cast<double>(outcome.rounds));
  }

  [[nodiscard]] std::string format_cells() const {
    return rounds.empty() ? "| | | | "
                          : fmt::format("{} | {} | {} | {} | {:.0f}", right, converged,
                                        false_claims, understated, support::median(rounds));
  }

  Index right = 0;
  Index converged = 0;
  Index false_claims = 0;
  Index understated = 0;
  std::vector<double> rounds;
};

struct Row {
  void print(std::string_view name) const {
    fmt::print("| {} | {} | {} | {} of {} |\n", name, solved.format_cells(), learned.format_cells(),
               found_gains, planted_gains);
    std::fflush(stdout);
  }

  Tally solved;
  Tally learned;
  Index planted_gains = 0;
  Index found_gains = 0;
};

void measure_instance(const Settings& settings, const games::Family& family, Index seed,
                      std::array<Row*, 2> rows) {
  const games::Instance instance = games::generate_instance(family, seed);
  const auto record = [&](Tally Row::* tally, const nk::Outcome& outcome) {
    const games::Grade grade{family, instance, outcome};
    for (Row* row : rows) {
      (row->*tally).add(grade, outcome);
    }
    if (settings.verbosity > 1 ||
        (settings.verbosity > 0 &&
         (!grade.is_right || grade.is_false_claim || grade.is_error_understated))) {
      fmt::print(
          "seed {}, {} coordinates, {}: {} after {} rounds, relative error {:.1e}, .error {:.1e}. "
          "{}\n",
          seed, outcome.profile.size(), outcome.method, outcome.status, outcome.rounds, grade.error,
          outcome.error, outcome.message);
    }
  };
  if (settings.includes("solve")) {
    record(&Row::solved, nk::solve(instance.game, {.start = instance.start}));
  }
  if (settings.includes("learn")) {
    record(&Row::learned, nk::learn(instance.game, {.start = instance.start}));
  }
  const games::PlantedGain planted{instance, nk::Random{seed}};
  if (settings.includes("gap") && planted.gain > 1e-12 && planted.gain < 1e8) {
    const double gain = nk::gap(instance.game, planted.profile).gains[0];
    for (Row* row : rows) {
      ++row->planted_gains;
      row->found_gains += gain >= 0.9 * planted.gain ? 1 : 0;
    }
    if (settings.verbosity > 0 && gain < 0.9 * planted.gain) {
      fmt::print("seed {}, gap: {:.3g} of {:.3g}\n", seed, gain, planted.gain);
    }
  }
}

void measure_families(const Settings& settings) {
  fmt::print(
      "| Family | `solve` right | converged | false | understated | rounds | `learn` right | "
      "converged | false | understated | rounds | Gains found |\n"
      "|---|---|---|---|---|---|---|---|---|---|---|---|\n");
  Row total;
  for (const games::Family& family : games::families) {
    if (family.name.contains(settings.family)) {
      Row row;
      for (Index seed = settings.first_seed; seed < settings.first_seed + settings.count; ++seed) {
        measure_instance(settings, family, seed, {&row, &total});
      }
      row.print(fmt::format("{}{}", family.name, family.is_monotone ? "" : " (not monotone)"));
    }
  }
  total.print("All");
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(
      argc, argv, "Counts right answers and false claims on generated games.",
      {{"--first-seed", &settings.first_seed, "The seed of the first game"},
       {"--count", &settings.count, "Games in each family"},
       {"--family", &settings.family, "A part of the names of the families to run"},
       {"--methods", &settings.methods, "Any of solve, learn and gap"},
       {"--verbosity", &settings.verbosity, "1 lists the failures, and 2 every run"}},
      [&] { measure_families(settings); });
}
