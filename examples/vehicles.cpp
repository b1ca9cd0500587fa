// Electric vehicles charge over 24 hours behind one feeder. Each is a Player that sees only its own
// noisy bill, and a DualPlayer prices the hours in which the feeder is full.

#include <nashkit/learn.hpp>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"
#include "examples/support/write_rows.hpp"

namespace nk = nashkit;

namespace {

constexpr nk::Index hours = 24;  // from noon to noon
constexpr double feeder_limit = 4.3;

/// Loads are in kW for each vehicle, and bills in cents.
struct Bills {
  nk::Vector households;
  nk::Vector wear;

  static nk::Vector charging(nk::VectorView profile) {
    return nk::Matrix::Map(profile.data(), hours, profile.size() / hours).rowwise().mean();
  }

  void operator()(nk::VectorView profile, nk::VectorRef bills) const {
    const nk::Vector price = 4 * (households + charging(profile));
    for (nk::Index i = 0; i < bills.size(); ++i) {
      const auto own = profile.segment(i * hours, hours);
      bills[i] = own.dot(price + wear[i] * own);
    }
  }
};

nk::Game<nk::Budget, Bills> street(nk::Index vehicles, nk::Random& random) {
  const nk::Vector clock = nk::Vector::LinSpaced(hours, 0, hours - 1);
  Bills bills{2.5 + 1.5 * (std::numbers::pi * (clock.array() - 4) / 12).cos(),
              nk::Vector(vehicles)};
  std::vector<nk::Budget> sets;
  for (nk::Index i = 0; i < vehicles; ++i) {
    nk::Vector socket = nk::Vector::Zero(hours);  // 7 kW while it is at home
    socket.segment(3 + random.below(6), 11 + random.below(5)).setConstant(7);
    sets.emplace_back(nk::Vector::Zero(hours), socket, random.uniform(15, 35));
    bills.wear[i] = random.uniform(1, 2);
  }
  const nk::Matrix load = nk::Matrix::Identity(hours, hours).replicate(1, vehicles);
  return nk::Game{sets, bills}.subject_to(load,
                                          vehicles * (feeder_limit - bills.households.array()));
}

void charge(nk::Index vehicles, nk::Index days, double noise, std::uint64_t seed) {
  nk::Random random{seed};
  const auto game = street(vehicles, random);
  const nk::Vector& households = game.costs().households;
  std::vector<nk::Player<nk::Budget>> players;
  players.reserve(vehicles);
  for (nk::Index i = 0; i < vehicles; ++i) {
    players.emplace_back(i, game.sets()[i], nk::Independent{}, nk::PlayerOptions{.seed = seed});
  }
  nk::DualPlayer feeder{hours};

  const nk::Vector solution = nk::solve(game).profile;
  nk::Vector profile(game.dimension());
  nk::Vector bills(vehicles);
  fmt::print("    days  relative error  peak load\n");
  for (nk::Index day = 1, report = 100; day <= days; ++day) {
    for (nk::Index i = 0; i < vehicles; ++i) {
      profile.segment(i * hours, hours) = players[i].act();
    }
    game.costs()(profile, bills);
    for (nk::Index i = 0; i < vehicles; ++i) {
      const double toll = feeder.prices().dot(profile.segment(i * hours, hours));
      players[i].observe(bills[i] + toll + noise * random.normal());
    }
    feeder.observe(vehicles * ((households + Bills::charging(profile)).array() - feeder_limit));

    if (day == report || day == days) {
      report *= 10;
      for (nk::Index i = 0; i < vehicles; ++i) {
        profile.segment(i * hours, hours) = players[i].strategy();
      }
      fmt::print("{:8} {:14.2f}% {:10.3f}\n", day,
                 100 * (profile - solution).norm() / solution.norm(),
                 (households + Bills::charging(profile)).maxCoeff());
    }
  }

  nk::Matrix loads(hours, 3);
  loads << households, households + Bills::charging(profile),
      households + Bills::charging(solution);
  support::write_rows("vehicles.csv", loads);
  support::plot("vehicles", 760, 400,
                R"(set xtics ('12:00' 0, '18:00' 6, '0:00' 12, '6:00' 18, '11:00' 23)
set xrange [-0.5:23.5]
set yrange [0:5.5]
set ylabel 'load for each home (kW)'
set key top center horizontal
set style fill solid 0.5 noborder
set boxwidth 0.9
plot 'vehicles.csv' using 0:2 with boxes linetype 1 title 'learned charging', \
     '' using 0:1 with boxes linecolor '#999999' title 'households', \
     '' using 0:3 with points pointtype 7 linecolor 'black' title 'equilibrium', \
     4.3 linetype 2 linewidth 2 title 'feeder limit')");
}

}  // namespace

int main(int argc, char** argv) {
  nk::Index vehicles = 200;
  nk::Index days = 100'000;
  double noise = 1;
  std::uint64_t seed = 1;
  std::string output = "output";
  return support::run(argc, argv, "Electric vehicles learn when to charge from their noisy bills.",
                      {{"--vehicles", &vehicles, "How many share the feeder"},
                       {"--rounds", &days, "Days of charging"},
                       {"--noise", &noise, "Deviation of each bill, in cents"},
                       {"--seed", &seed, "Seed of the street, the probes and the noise"},
                       {"--output", &output, "Directory for the loads and the picture"}},
                      [&] {
                        support::check_option(vehicles >= 1 && days >= 1,
                                              "--vehicles and --rounds must be at least 1");
                        support::enter_directory(output);
                        charge(vehicles, days, noise, seed);
                      });
}
