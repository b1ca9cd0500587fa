#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit {

/// What a simulator returns if it knows the noise variances of this run's outputs.
struct Measurement {
  Vector outputs{};    ///< The objectives, followed by the constraints.
  Vector variances{};  ///< The noise variance of each output.
};

}  // namespace nashkit
