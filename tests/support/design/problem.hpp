#pragma once

#include <functional>
#include <nashkit/core/types.hpp>
#include <string>

/// Multi-objective design problems on a box, in engineering units.
namespace design {

using nashkit::Index;
using nashkit::Matrix;
using nashkit::Vector;
using nashkit::VectorView;

/// `function` returns the objectives, then `constraint_count` values that must be at most 0.
struct Problem {
  std::string name;
  Vector lower;
  Vector upper;
  std::function<Vector(VectorView)> function;
  Index constraint_count = 0;
};

}  // namespace design
