// Two controllers share an unstable plant x' = A x + b_0 u_0 + b_1 u_1. Each chooses the gains of
// its own feedback u_i = -k_i' x to minimise its own quadratic cost, which is infinite if the loop
// is unstable. `solve` sees only those costs. Its answer is compared with that of the coupled
// Riccati equations.

#include <array>
#include <fstream>
#include <nashkit/learn.hpp>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;
using Eigen::Matrix2d;
using Eigen::Vector2d;

namespace {

struct Plant {
  [[nodiscard]] Matrix2d close_loop(const nk::Vector& gains) const {
    return dynamics - inputs[0] * gains.head<2>().transpose() -
           inputs[1] * gains.tail<2>().transpose();
  }

  /// Jury's test for a matrix of order 2.
  [[nodiscard]] bool is_stable(const nk::Vector& gains) const {
    const Matrix2d loop = close_loop(gains);
    const double determinant = loop(0, 0) * loop(1, 1) - loop(0, 1) * loop(1, 0);
    return std::abs(determinant) < 1 && std::abs(loop.trace()) < 1 + determinant;
  }

  /// The solution P of the Lyapunov equation P = Q + r k k' + F' P F, by repeated doubling.
  [[nodiscard]] Matrix2d compute_value(nk::Index player, const nk::Vector& gains) const {
    const Vector2d own = gains.segment<2>(2 * player);
    Matrix2d value = state_weights[player] + effort_weights[player] * own * own.transpose();
    for (Matrix2d power = close_loop(gains); power.norm() > 1e-12; power *= power) {
      value += power.transpose() * value * power;
    }
    return value;
  }

  /// Iterates k_i = (A - b_j k_j')' P_i b_i / (r_i + b_i' P_i b_i), from stabilising gains.
  [[nodiscard]] nk::Vector solve_riccati_equations(nk::Vector gains) const {
    for (nk::Index step = 0; step < 2000; ++step) {
      const nk::Index player = step % 2;
      const Vector2d weighted_input = compute_value(player, gains) * inputs[player];
      gains.segment<2>(2 * player).setZero();
      gains.segment<2>(2 * player) = close_loop(gains).transpose() * weighted_input /
                                     (effort_weights[player] + inputs[player].dot(weighted_input));
    }
    return gains;
  }

  Matrix2d dynamics{{1.1, 0.3}, {-0.2, 1.05}};
  std::array<Vector2d, 2> inputs{Vector2d{1, 0.1}, Vector2d{0.2, 1}};
  std::array<Matrix2d, 2> state_weights{Matrix2d{{1, 0}, {0, 0.1}}, Matrix2d{{0.2, 0}, {0, 1}}};
  std::array<double, 2> effort_weights{};
};

/// Player 0's cost over its two gains, with the other player's at the equilibrium.
template <nk::ConvexGame Game>
void draw_costs(const Game& game, const nk::Vector& equilibrium) {
  std::ofstream grid{"feedback_costs.csv"};
  grid << "first,second,cost\n";
  nk::Vector gains = equilibrium;
  for (gains[0] = -0.4; gains[0] < 1.2; gains[0] += 0.02) {
    for (gains[1] = -1; gains[1] < 1.2; gains[1] += 0.025) {
      const double cost = game.costs()(0, gains);
      grid << fmt::format("{},{},{}\n", gains[0], gains[1],
                          cost < nk::infinity ? std::log10(cost) : std::nan(""));
    }
  }
  grid.close();
  support::plot("feedback_game", 760, 480, R"(set xlabel 'first gain of player 0'
set ylabel 'second gain of player 0'
set cblabel 'log10 of its cost (white: unstable)'
set autoscale fix
set cbrange [*:2.3]
set palette defined (0 '#ffffd9', 1 '#7fcdbb', 2 '#225ea8')
set key bottom right opaque
plot 'feedback_costs.csv' using 1:2:3 with image notitle, \
     'feedback_path.csv' using 1:2 with points linetype 2 pointtype 7 pointsize 0.7 title 'points tried by solve', \
     'feedback_riccati.csv' using 1:2 with points linecolor 'black' pointtype 6 pointsize 2 title 'Riccati solution')");
}

void find_gains(double effort) {
  const Plant plant{.effort_weights = {effort, 2 * effort}};
  const nk::Box any_gains{{-nk::infinity, -nk::infinity}, {nk::infinity, nk::infinity}};
  const nk::Game game{std::vector(2, any_gains), [&](nk::Index player, nk::VectorView gains) {
                        return plant.is_stable(gains) ? plant.compute_value(player, gains).trace()
                                                      : nk::infinity;
                      }};
  const nk::Vector start{{0.9, 0.8, 0, 0.6}};
  std::ofstream path{"feedback_path.csv"};
  path << "first,second\n";
  const nk::Outcome outcome = nk::solve(game, {.start = start}, [&](const nk::Progress& now) {
    path << fmt::format("{},{}\n", now.action[0], now.action[1]);
  });
  path.close();
  const nk::Vector riccati = plant.solve_riccati_equations(start);
  std::ofstream{"feedback_riccati.csv"}
      << fmt::format("first,second\n{},{}\n", riccati[0], riccati[1]);
  fmt::print("{}\nRiccati gains  {}\ndistance       {:.1e}\n", outcome, nk::to_string(riccati),
             (outcome.profile - riccati).norm());
  draw_costs(game, outcome.profile);
}

}  // namespace

int main(int argc, char** argv) {
  double effort = 10;
  std::string output = "output";
  return support::run(argc, argv, "A linear-quadratic feedback game, solved from costs alone.",
                      {{"--effort", &effort, "Player 0's weight on its input"},
                       {"--output", &output, "Directory for the data and the picture"}},
                      [&] {
                        support::check_option(effort > 0 && effort < nk::infinity,
                                              "--effort is {}; it must be positive", effort);
                        support::enter_directory(output);
                        find_gains(effort);
                      });
}
