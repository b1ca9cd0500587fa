#pragma once

#include <cmath>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/layout.hpp>
#include <string>
#include <utility>
#include <vector>

// Generalized Nash test problems of [Facchinei2010], written from public quotations of their 2009
// report. Those give no solution for A.9, A.10 and A.18, and no starting point except that of
// A.10a.
//
// A.7 and A.10b to A.10e are omitted because they are mostly tables of data, and A.9 has random
// gains in place of its table. A.2 is omitted: the cost -x_i (1 - S)^2 / S of four of its players,
// where S is the sum of all variables, is not convex in x_i where S - x_i < S^3, which includes its
// published solution.

namespace gnep {

using nashkit::Box;
using nashkit::Index;
using nashkit::infinity;
using nashkit::Matrix;
using nashkit::Vector;
using nashkit::VectorRef;
using nashkit::VectorView;

/// `count` constraints on the whole profile x: `function` if it is set, and otherwise `matrix`.
struct Constraint {
  /// The players that it binds. Empty means all of them, with one common multiplier.
  std::vector<Index> players{};
  Index count = 0;
  std::function<void(VectorView, VectorRef)> function{};  ///< g(x) <= 0; only if not affine.
  Matrix matrix{};  ///< If affine: lower <= matrix x <= upper.
  Vector lower{};
  Vector upper{};
};

struct Problem {
  std::string name{};
  std::vector<Box> sets{};  ///< Each player's simple bounds, which may be infinite.
  std::function<double(Index, VectorView)> cost{};
  std::vector<Constraint> constraints{};
  Vector start{};  ///< It may violate the bounds and the constraints.
  /// A published solution, or empty. These are outputs of a penalty method: they can be infeasible,
  /// and a coordinate's error can reach 2e-3.
  Vector published{};
  /// Whether the solution, with the common multipliers, is known to be unique.
  bool is_unique = false;
};

namespace detail {

inline Vector make_vector(std::initializer_list<double> values) {
  return Vector::Map(values.begin(), std::ssize(values));
}

inline Box make_cube(Index dimension, double lower, double upper) {
  return {Vector::Constant(dimension, lower), Vector::Constant(dimension, upper)};
}

/// lower <= matrix x <= upper.
inline Constraint make_range(std::vector<Index> players, const Matrix& matrix, Vector lower,
                             Vector upper) {
  return {.players = std::move(players),
          .count = matrix.rows(),
          .matrix = matrix,
          .lower = std::move(lower),
          .upper = std::move(upper)};
}

/// matrix x <= upper.
inline Constraint make_inequalities(std::vector<Index> players, const Matrix& matrix,
                                    std::initializer_list<double> upper) {
  return make_range(std::move(players), matrix, Vector::Constant(matrix.rows(), -infinity),
                    make_vector(upper));
}

/// function(x) <= 0, for one player.
inline Constraint make_nonlinear(Index player, std::function<double(VectorView)> function) {
  return {.players = {player},
          .count = 1,
          .function = [function = std::move(function)](VectorView x, VectorRef values) {
            values[0] = function(x);
          }};
}

/// The quadratic cost whose gradient is the rows of `jacobian x + offset` that belong to `player`.
inline double compute_quadratic_cost(const nashkit::Layout& layout, const Matrix& jacobian,
                                     const Vector& offset, Index player, VectorView x) {
  double cost = 0;
  for (Index k = 0; k < layout.size(player); ++k) {
    const Index row = layout.offset(player) + k;
    double slope = offset[row];
    for (Index column = 0; column < x.size(); ++column) {
      slope += (layout.owner(column) == player ? 0.5 : 1.0) * jacobian(row, column) * x[column];
    }
    cost += slope * x[row];
  }
  return cost;
}

/// Internet switching with a buffer of size 1. It has a pole where the sum of x is 0.
inline double compute_switching_cost(Index player, VectorView x) {
  return -x[player] / x.sum() * (1 - x.sum());
}

/// Internet switching in which the buffer constraint does not bind the first player.
inline Problem make_a1() {
  Problem problem{.name = "A.1",
                  .sets = std::vector<Box>(10, Box{0.01, infinity}),
                  .cost = compute_switching_cost,
                  .start = Vector::Constant(10, 0.01),
                  .published = Vector::Constant(10, 0.06951128),
                  .is_unique = true};
  problem.sets[0] = Box{0.3, 0.5};
  problem.published[0] = 0.29923815;
  for (Index player = 1; player < 10; ++player) {
    problem.constraints.push_back(make_inequalities({player}, Matrix::Ones(1, 10), {1}));
  }
  return problem;
}

/// The data that distinguish A.3 to A.6, whose three players have 3, 2 and 2 variables.
struct ThreePlayerData {
  Matrix jacobian{};
  Vector offset{};
  double lower_bound = 0;
  double second_row_limit = 5;
  bool has_variable_diagonal = false;  ///< Squares of others' variables add to the Hessians.
};

inline Problem make_three_player_problem(std::string name, const ThreePlayerData& data) {
  const std::vector<Box> sets{make_cube(3, data.lower_bound, 10),
                              make_cube(2, data.lower_bound, 10),
                              make_cube(2, data.lower_bound, 10)};
  const auto cost = [data, layout = nashkit::Layout{sets}](Index player, VectorView x) {
    const double quadratic = compute_quadratic_cost(layout, data.jacobian, data.offset, player, x);
    if (!data.has_variable_diagonal) {
      return quadratic;
    }
    const auto compute_term = [&](Index own, Index other) {
      return 0.5 * x[own] * x[own] * x[other] * x[other];
    };
    switch (player) {
      case 0: return quadratic + compute_term(0, 3) + compute_term(1, 4);
      case 1: return quadratic + compute_term(3, 5);
      default: return quadratic + compute_term(6, 0);
    }
  };
  return {
      .name = std::move(name),
      .sets = sets,
      .cost = cost,
      .constraints = {make_inequalities({0}, Matrix{{1, 1, 1, 0, 0, 0, 0}, {1, 1, -1, -1, 0, 0, 1}},
                                        {20, data.second_row_limit}),
                      make_inequalities({1}, Matrix{{0, -1, -1, 1, -1, 1, 0}}, {7}),
                      make_inequalities({2}, Matrix{{-1, 0, -1, 1, 0, 0, 1}}, {4})},
      .start = Vector::Zero(7)};
}

inline ThreePlayerData make_a3_data() {
  return {.jacobian = Matrix{{20, 5, 3, -6, 10, 11, 20},
                             {5, 5, -5, 10, -4, -17, 9},
                             {3, -5, 15, 15, 8, -22, 21},
                             {20, 1, -3, 11, -1, 12, 1},
                             {10, -4, 8, -1, 9, 16, 21},
                             {10, -2, 22, 12, 16, 48, 39},
                             {9, 19, 21, -4, 20, 39, 53}},
          .offset = make_vector({1, -1, 1, 1, 0, -1, 2}),
          .lower_bound = -10};
}

/// Quadratic costs with an indefinite Jacobian, and at least 5 equilibria.
inline Problem make_a3() {
  Problem problem = make_three_player_problem("A.3", make_a3_data());
  problem.published = make_vector(
      {-0.38046563, -0.12266997, -0.99322817, 0.39034789, 1.16385413, 0.05039533, 0.01757741});
  return problem;
}

/// A.3 with Hessians that depend on the other players, and lower bounds of 1.
inline Problem make_a4() {
  ThreePlayerData data = make_a3_data();
  data.lower_bound = 1;
  data.has_variable_diagonal = true;
  Problem problem = make_three_player_problem("A.4", data);
  problem.published = make_vector(
      {0.99982626, 0.99996268, 0.99987070, 0.99985869, 0.99983447, 0.99991824, 0.99991382});
  return problem;
}

/// Quadratic costs with a positive definite Jacobian.
inline Problem make_a5() {
  const ThreePlayerData data{.jacobian = Matrix{{20, 6, 0, -1, -2, -4, -3},
                                                {6, 6, -1, 0, -3, 0, -4},
                                                {0, -1, 8, 0, 1, 9, 6},
                                                {-1, 0, 0, 11, 1, -7, 4},
                                                {-2, -3, 1, 1, 7, 4, 11},
                                                {-4, 0, 9, -7, 4, 28, 14},
                                                {-3, -4, 6, 4, 11, 14, 29}},
                             .offset = make_vector({1, -1, 1, 1, 0, -1, 2})};
  Problem problem = make_three_player_problem("A.5", data);
  problem.published = make_vector(
      {-0.00006230, 0.20279012, -0.00003470, -0.00028322, 0.07258934, 0.02531280, -0.00007397});
  problem.is_unique = true;
  return problem;
}

/// Nonlinear constraints. The last is not convex in its player's variables.
///
/// `published` is empty because the quoted solution, (1, 2.3157, 1, 1.3150, 1, 1, 1.0971), is not
/// an equilibrium of the quoted data: one of the two may be misquoted. These data have the
/// equilibrium (1, 1, 1, 2 - sqrt(3) / 2, 1, 1, 1).
inline Problem make_a6() {
  const ThreePlayerData data{.jacobian = Matrix{{20, 5, 3, -2, 0, 1, 2},
                                                {5, 5, -5, 1, -4, -7, 9},
                                                {3, -5, 15, 3, 8, 22, 21},
                                                {-2, 1, -3, 11, -1, 12, -1},
                                                {0, -4, 8, -1, 9, 16, 21},
                                                {1, -7, 22, -12, 16, 48, 39},
                                                {2, -9, 21, 1, 21, 39, 53}},
                             .offset = make_vector({1, -2, -3, 1, 2, 1, -2}),
                             .lower_bound = 1,
                             .second_row_limit = 3.7,
                             .has_variable_diagonal = true};
  Problem problem = make_three_player_problem("A.6", data);
  problem.constraints.push_back(
      make_nonlinear(0, [](VectorView x) { return std::pow(x[0], 4) + x[5] * x[1] - x[3] - 2; }));
  problem.constraints.push_back(make_nonlinear(
      1, [](VectorView x) { return std::pow(x[3] - 2, 2) + x[4] * x[4] - x[0] * x[0] - 0.75; }));
  problem.constraints.push_back(make_nonlinear(
      2, [](VectorView x) { return 2 * x[5] * x[5] - std::pow(x[6] - 2, 2) - x[3] * x[5] - 1.5; }));
  return problem;
}

/// The solutions are (a, 1 - a, 1.5 a) for 1/2 <= a <= 2/3.
inline Problem make_a8() {
  const Matrix rows{{1, 1, 0}, {-1, -1, 1}};
  return {
      .name = "A.8",
      .sets = {Box{0, infinity}, Box{0, infinity}, Box{0, 2}},
      .cost =
          [](Index player, VectorView x) {
            switch (player) {
              case 0: return -x[0];
              case 1: return std::pow(x[1] - 0.5, 2);
              default: return std::pow(x[2] - 1.5 * x[0], 2);
            }
          },
      .constraints = {make_inequalities({0}, rows, {1, 0}), make_inequalities({1}, rows, {1, 0})},
      .start = Vector::Zero(3),
      .published = make_vector({0.62503131, 0.37500031, 0.93754580})};
}

/// Power allocation: each link minimises its total power, subject to a rate of at least 1 bit per
/// channel on average. `gains(i, k)` is the gain from variable k to the receiver of link i.
inline Problem make_a9(std::string name, const Matrix& gains) {
  constexpr double noise_power = 0.3162 * 0.3162;
  const Index link_count = gains.rows();
  const Index channel_count = gains.cols() / link_count;
  Problem problem{.name = std::move(name),
                  .sets = std::vector<Box>(link_count, make_cube(channel_count, 0, infinity)),
                  .cost =
                      [channel_count](Index player, VectorView x) {
                        return x.segment(player * channel_count, channel_count).sum();
                      },
                  .start = Vector::Zero(gains.cols())};
  for (Index link = 0; link < link_count; ++link) {
    problem.constraints.push_back(make_nonlinear(link, [=](VectorView x) {
      double rate = 0;
      for (Index channel = 0; channel < channel_count; ++channel) {
        const Index column = link * channel_count + channel;
        double interference = noise_power;
        for (Index k = channel; k < x.size(); k += channel_count) {
          interference += k == column ? 0 : gains(link, k) * x[k];
        }
        rate += std::log2(1 + gains(link, column) * x[column] / interference);
      }
      return static_cast<double>(channel_count) - rate;
    }));
  }
  return problem;
}

/// Direct gains near 1, and weak interference.
inline Matrix draw_gains(Index link_count, Index channel_count) {
  nashkit::Random random{9};
  Matrix gains(link_count, link_count * channel_count);
  for (Index link = 0; link < link_count; ++link) {
    for (Index k = 0; k < gains.cols(); ++k) {
      gains(link, k) = -std::log(random.uniform()) * (k / channel_count == link ? 1 : 0.02);
    }
  }
  return gains;
}

/// Consumers with one endowment and one family of utility functions.
struct ConsumerGroup {
  Index count = 0;
  Vector endowment{};
  /// Of the player's number, counted from 1 over firms and consumers, and of its consumption.
  std::function<double(double, VectorView)> utility{};
};

/// u(x) = (linear + multiple * number)' x - x' hessian x / 2.
inline auto make_quadratic_utility(Matrix hessian, Vector linear, double multiple) {
  return [hessian = std::move(hessian), linear = std::move(linear), multiple](double number,
                                                                              VectorView x) {
    return linear.dot(x) + multiple * number * x.sum() - 0.5 * x.dot(hessian.lazyProduct(x));
  };
}

/// An Arrow-Debreu economy. The players are the firms, the consumers of `first` and of `second`,
/// and the market, which chooses prices that sum to 1. Each has one variable for each good.
inline Problem make_economy(std::string name, Index firm_count, const ConsumerGroup& first,
                            const ConsumerGroup& second) {
  const Index good_count = first.endowment.size();
  const Index market = firm_count + first.count + second.count;
  const auto get_action = [good_count](const VectorView& x, Index player) {
    return x.segment(player * good_count, good_count);
  };
  const auto cost = [=](Index player, VectorView x) {
    if (player < firm_count) {
      return -get_action(x, market).dot(get_action(x, player));
    }
    if (player < market) {
      const ConsumerGroup& group = player < firm_count + first.count ? first : second;
      return -group.utility(static_cast<double>(player + 1), get_action(x, player));
    }
    Vector excess_supply = static_cast<double>(first.count) * first.endowment +
                           static_cast<double>(second.count) * second.endowment;
    for (Index other = 0; other < market; ++other) {
      excess_supply += (other < firm_count ? 1.0 : -1.0) * get_action(x, other);
    }
    return get_action(x, market).dot(excess_supply);
  };
  Problem problem{.name = std::move(name),
                  .sets = std::vector<Box>(market + 1, make_cube(good_count, 0, infinity)),
                  .cost = cost,
                  .start = Vector::Zero((market + 1) * good_count)};
  problem.start.tail(good_count).setConstant(1 / static_cast<double>(good_count));
  for (Index firm = 0; firm < firm_count; ++firm) {
    problem.constraints.push_back(make_nonlinear(firm, [=](VectorView x) {
      return get_action(x, firm).squaredNorm() - 10 * static_cast<double>(firm + 1);
    }));
  }
  for (Index consumer = firm_count; consumer < market; ++consumer) {
    const Vector endowment = (consumer < firm_count + first.count ? first : second).endowment;
    problem.constraints.push_back(make_nonlinear(consumer, [=](VectorView x) {
      return get_action(x, market).dot(get_action(x, consumer) - endowment);
    }));
  }
  Matrix price_sum = Matrix::Zero(1, problem.start.size());
  price_sum.rightCols(good_count).setOnes();
  problem.constraints.push_back(make_range({market}, price_sum, Vector::Ones(1), Vector::Ones(1)));
  return problem;
}

inline Problem make_a10a() {
  const Vector linear = Vector::Constant(3, 30);
  return make_economy(
      "A.10a", 2,
      {.count = 2,
       .endowment = make_vector({2, 3, 4}),
       .utility = make_quadratic_utility(Matrix{{6, -2, 5}, {-2, 6, -7}, {5, -7, 20}}, linear, 1)},
      {.count = 3,
       .endowment = make_vector({6, 5, 4}),
       .utility = make_quadratic_utility(Matrix{{6, 1, 0}, {1, 7, -5}, {0, -5, 7}}, linear, 2)});
}

/// The solution with a common multiplier is (3/4, 1/4).
inline Problem make_a11() {
  return {.name = "A.11",
          .sets = std::vector<Box>(2, Box{-infinity, infinity}),
          .cost = [](Index player,
                     VectorView x) { return std::pow(x[player] - (player == 0 ? 1 : 0.5), 2); },
          .constraints = {make_inequalities({}, Matrix::Ones(1, 2), {1})},
          .start = Vector::Zero(2),
          .published = make_vector({0.75002418, 0.25002418}),
          .is_unique = true};
}

/// A duopoly without coupling constraints. The solution is (16/3, 16/3).
inline Problem make_a12() {
  return {.name = "A.12",
          .sets = std::vector<Box>(2, Box{-10, 10}),
          .cost = [](Index player, VectorView x) { return x[player] * (x.sum() + 4 - 20); },
          .start = Vector::Zero(2),
          .published = Vector::Constant(2, 5.33331556),
          .is_unique = true};
}

/// River basin pollution, with a limit at each of two monitoring stations.
inline Problem make_a13() {
  const Matrix decay{{6.5, 5.0, 5.5}, {4.583, 6.250, 3.750}};
  const Vector emissions = make_vector({0.50, 0.25, 0.75});
  return {.name = "A.13",
          .sets = std::vector<Box>(3, Box{0, infinity}),
          .cost =
              [linear = make_vector({0.10, 0.12, 0.15}),
               quadratic = make_vector({0.01, 0.05, 0.01})](Index player, VectorView x) {
                return x[player] *
                       (linear[player] + quadratic[player] * x[player] - 3 + 0.01 * x.sum());
              },
          .constraints = {make_inequalities({}, decay * emissions.asDiagonal(), {100, 100})},
          .start = Vector::Zero(3),
          .published = make_vector({21.14480156, 16.02785327, 2.72597097}),
          .is_unique = true};
}

/// Symmetric internet switching. Every variable is 0.09 at the solution.
inline Problem make_a14() {
  return {.name = "A.14",
          .sets = std::vector<Box>(10, Box{0.01, infinity}),
          .cost = compute_switching_cost,
          .constraints = {make_inequalities({}, Matrix::Ones(1, 10), {1})},
          .start = Vector::Constant(10, 0.01),
          .published = Vector::Constant(10, 0.08999992),
          .is_unique = true};
}

/// An electricity market whose three firms own 1, 2 and 3 generators. No coupling constraints.
inline Problem make_a15() {
  const std::vector<Box> sets{Box{0, 80}, Box{{0, 0}, {80, 50}}, Box{{0, 0, 0}, {55, 30, 40}}};
  const auto cost = [layout = nashkit::Layout{sets},
                     quadratic = make_vector({0.04, 0.035, 0.125, 0.0166, 0.05, 0.05}),
                     linear = make_vector({2, 1.75, 1, 3.25, 3, 3})](Index player, VectorView x) {
    const double price = 378.4 - 2 * x.sum();
    double total = 0;
    for (Index k = layout.offset(player); k < layout.offset(player) + layout.size(player); ++k) {
      total += x[k] * (0.5 * quadratic[k] * x[k] + linear[k] - price);
    }
    return total;
  };
  return {.name = "A.15",
          .sets = sets,
          .cost = cost,
          .start = Vector::Zero(6),
          .published = make_vector(
              {46.66150692, 32.15293850, 15.00419468, 22.10485811, 12.34076571, 12.34076571}),
          .is_unique = true};
}

/// A Cournot oligopoly whose total output is at most `capacity`. A cost is NaN if its player's
/// output is negative, and has a pole where the total output is 0.
inline Problem make_a16(std::string name, double capacity,
                        std::initializer_list<double> published) {
  const auto cost = [linear = make_vector({10, 8, 6, 4, 2}),
                     elasticities = make_vector({1.2, 1.1, 1.0, 0.9, 0.8})](Index player,
                                                                            VectorView x) {
    const double delta = elasticities[player];
    const double unit_cost =
        linear[player] + delta / (1 + delta) * std::pow(x[player] / 5, 1 / delta);
    return x[player] * (unit_cost - std::pow(5000 / x.sum(), 1 / 1.1));
  };
  return {.name = std::move(name),
          .sets = std::vector<Box>(5, Box{0, infinity}),
          .cost = cost,
          .constraints = {make_inequalities({}, Matrix::Ones(1, 5), {capacity})},
          .start = Vector::Constant(5, 10),
          .published = make_vector(published),
          .is_unique = true};
}

/// The solution with common multipliers is (0, 11, 8).
inline Problem make_a17() {
  return {.name = "A.17",
          .sets = {make_cube(2, 0, infinity), Box{0, infinity}},
          .cost =
              [](Index player, VectorView x) {
                const double coupling = (x[0] + x[1]) * x[2];
                return coupling + (player == 0 ? x[0] * x[0] + x[0] * x[1] + x[1] * x[1] -
                                                     25 * x[0] - 38 * x[1]
                                               : x[2] * x[2] - 25 * x[2]);
              },
          .constraints = {make_inequalities({}, Matrix{{1, 2, -1}, {3, 2, 1}}, {14, 30})},
          .start = Vector::Zero(3),
          .published = make_vector({0.00000737, 11.00002440, 7.99997560}),
          .is_unique = true};
}

/// Two firms, each with two plants, sell electricity at three nodes whose prices may differ by at
/// most 1. Variable 6 firm + 3 plant + node is a sale. Only a firm's total at each node is unique.
inline Problem make_a18() {
  const Vector intercepts = make_vector({40, 35, 32});
  const Vector slopes = make_vector({40.0 / 500, 35.0 / 400, 32.0 / 600});
  const auto cost = [intercepts, slopes](Index firm, VectorView x) {
    double total = 0;
    for (Index node = 0; node < 3; ++node) {
      const double supply = x[node] + x[3 + node] + x[6 + node] + x[9 + node];
      const double price = intercepts[node] - slopes[node] * supply;
      total += (15 - price) * (x[6 * firm + node] + x[6 * firm + 3 + node]);
    }
    return total;
  };
  // Row `node` bounds the price at `node` minus the price at `next`.
  Matrix differences = Matrix::Zero(3, 12);
  Vector centers(3);
  for (Index node = 0; node < 3; ++node) {
    const Index next = (node + 1) % 3;
    centers[node] = intercepts[next] - intercepts[node];
    for (Index plant = 0; plant < 4; ++plant) {
      differences(node, 3 * plant + node) = -slopes[node];
      differences(node, 3 * plant + next) = slopes[next];
    }
  }
  Matrix outputs = Matrix::Zero(4, 12);
  for (Index k = 0; k < 12; ++k) {
    outputs(k / 3, k) = 1;
  }
  return {.name = "A.18",
          .sets = std::vector<Box>(2, make_cube(6, 0, infinity)),
          .cost = cost,
          .constraints = {make_inequalities({0}, outputs.topRows(2), {100, 50}),
                          make_inequalities({1}, outputs.bottomRows(2), {100, 50}),
                          make_range({}, differences, centers.array() - 1, centers.array() + 1)},
          .start = Vector::Zero(12)};
}

}  // namespace detail

/// The problems in the order of their numbers. A.11 to A.18 are jointly convex.
inline std::vector<Problem> make_problems() {
  using namespace detail;
  return {make_a1(),
          make_a3(),
          make_a4(),
          make_a5(),
          make_a6(),
          make_a8(),
          make_a9("A.9, random gains", draw_gains(7, 8)),
          make_a10a(),
          make_a11(),
          make_a12(),
          make_a13(),
          make_a14(),
          make_a15(),
          make_a16("A.16a", 75, {10.403965, 13.035817, 15.407354, 17.381556, 18.771308}),
          make_a16("A.16b", 100, {14.050088, 17.798379, 20.907187, 23.111429, 24.132916}),
          make_a16("A.16c", 150, {23.588799, 28.684248, 32.021533, 33.287258, 32.418182}),
          make_a16("A.16d", 200, {35.785329, 40.748959, 42.802485, 41.966381, 38.696846}),
          make_a17(),
          make_a18()};
}

inline auto make_game(const Problem& problem) {
  nashkit::Game game{problem.sets, problem.cost};
  for (const Constraint& constraint : problem.constraints) {
    game = constraint.function
               ? game.subject_to(nashkit::ConvexConstraints{.count = constraint.count,
                                                            .function = constraint.function,
                                                            .players = constraint.players})
               : game.subject_to(nashkit::LinearConstraints{.matrix = constraint.matrix,
                                                            .lower = constraint.lower,
                                                            .upper = constraint.upper,
                                                            .players = constraint.players});
  }
  return game;
}

}  // namespace gnep
