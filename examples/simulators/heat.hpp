#pragma once

#include <Eigen/SparseCholesky>
#include <Eigen/SparseCore>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <numbers>
#include <stdexcept>
#include <vector>

/// Steady heat flow in a plate with insulated sides. On its near edge both the temperature and the
/// flux are measured; on its far edge neither is. Habbal and Kallel recover both by a Nash game.
namespace heat {

namespace nk = nashkit;
using std::numbers::pi;

inline constexpr nk::Index columns = 40;
inline constexpr nk::Index rows = 12;
inline constexpr double cell = 1.0 / columns;
inline constexpr double depth = rows * cell;

inline nk::Vector positions() { return nk::Vector::LinSpaced(columns, cell / 2, 1 - cell / 2); }

/// mean + wave cos(pi x) along an edge.
inline nk::Vector profile(double mean, double wave) {
  return mean + wave * (pi * positions().array()).cos();
}

/// The temperature along an edge, and its derivative along the outward normal.
struct Edge {
  nk::Vector temperature;
  nk::Vector flux;
};

/// The truth is u = 1 + 2 y + cos(pi x) exp(pi y) / 4, with y = 0 on the near edge.
inline Edge measured() { return {.temperature = profile(1, 0.25), .flux = profile(-2, -pi / 4)}; }

/// The far edge's mean flux, flux wave, mean temperature and temperature wave.
inline nk::Vector truth() {
  const double wave = std::exp(pi * depth) / 4;
  return nk::Vector{{2, pi * wave, 1 + 2 * depth, wave}};
}

/// Finite volumes for Laplace's equation, with the temperature given on the edge next to row 0 and
/// the flux on the opposite one. The matrix is factored once.
class Plate {
 public:
  Plate() {
    std::vector<Eigen::Triplet<double>> entries;
    const auto connect = [&](int a, int b) {
      entries.insert(entries.end(), {{a, a, 1.0}, {b, b, 1.0}, {a, b, -1.0}, {b, a, -1.0}});
    };
    constexpr int width = columns;
    for (int k = 0; k < columns * rows; ++k) {
      if (k % width > 0) {
        connect(k, k - 1);
      }
      if (k >= width) {
        connect(k, k - width);
      } else {
        entries.emplace_back(k, k, 2.0);  // the edge is half a cell away
      }
    }
    Eigen::SparseMatrix<double> conductance(columns * rows, columns * rows);
    conductance.setFromTriplets(entries.begin(), entries.end());
    if (factor_.compute(conductance).info() != Eigen::Success) {
      throw std::runtime_error{"the plate's matrix is singular"};
    }
  }

  /// The two things not given: the flux where the temperature is, the temperature where the flux
  /// is.
  [[nodiscard]] Edge complete(const nk::Vector& temperature, const nk::Vector& flux) const {
    nk::Vector load = nk::Vector::Zero(columns * rows);
    load.head(columns) = 2 * temperature;
    load.tail(columns) = cell * flux;
    const nk::Vector field = factor_.solve(load);
    return {.temperature = field.tail(columns) + cell / 2 * flux,
            .flux = (temperature - field.head(columns)) / (cell / 2)};
  }

 private:
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factor_;
};

/// Neumann guesses the far flux and solves with the measured temperature; Dirichlet guesses the far
/// temperature and solves with the measured flux. Each pays for missing the measurement it did not
/// use, and both pay for disagreeing about the far temperature.
inline nk::Vector costs(const Plate& plate, nk::VectorView guess) {
  const Edge near = measured();
  const Edge far{.temperature = profile(guess[2], guess[3]), .flux = profile(guess[0], guess[1])};
  const Edge neumann = plate.complete(near.temperature, far.flux);
  const Edge dirichlet = plate.complete(far.temperature, near.flux);  // the plate turned over
  const double disagreement = (neumann.temperature - far.temperature).squaredNorm();
  return cell / 2 *
         nk::Vector{{(neumann.flux - near.flux).squaredNorm() + disagreement,
                     (dirichlet.temperature - near.temperature).squaredNorm() + disagreement}};
}

}  // namespace heat
