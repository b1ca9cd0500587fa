#pragma once

#include <Eigen/Core>
#include <limits>
#include <nashkit/detail/core/config.hpp>  // IWYU pragma: keep

/// Equilibria of games: learning from bandit feedback, solvers, and Bayesian optimization.
namespace nashkit {

/// The signed type of sizes and indices.
using Index = Eigen::Index;
/// A dense column vector.
using Vector = Eigen::VectorXd;
/// A dense column-major matrix.
using Matrix = Eigen::MatrixXd;

/// A read-only vector parameter. Views do not own their data: copy what must outlive the call.
using VectorView = Eigen::Ref<const Vector>;
/// A writable, non-owning vector parameter of fixed size.
using VectorRef = Eigen::Ref<Vector>;
/// A read-only, non-owning matrix parameter.
using MatrixView = Eigen::Ref<const Matrix>;

/// Positive infinity, for absent bounds and infeasible costs.
inline constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace nashkit
