#pragma once

#include <concepts>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/execution/simulator_forms.hpp>
#include <nashkit/search/execution/command.hpp>
#include <stdexcept>
#include <type_traits>

namespace nashkit {

/// Thrown by a simulator for a failure that does not depend on the point, such as a lost node or a
/// busy licence server. `search` retries the trial, and records a failure only after the third
/// consecutive one.
class TransientFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `Vector(VectorView point)`, or `Vector(VectorView point, std::uint64_t seed)` if it is
/// stochastic. It may also return a `std::vector<double>`, a `std::array` or a `Measurement`, but
/// no Eigen expression. A `Command` is a simulator too.
template <class F>
concept Simulator =
    std::same_as<std::remove_cvref_t<F>, Command> || detail::ReturnsOutputs<F, VectorView> ||
    detail::ReturnsOutputs<F, VectorView, std::uint64_t>;

}  // namespace nashkit
