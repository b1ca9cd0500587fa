#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

struct BestResponseParameters {
  // The switches of the ablation.
  bool detects_penalty = true;
  bool samples_plateau = true;
  bool uses_projected_gradient = true;
  bool extends_domain = true;
  /// A player with more coordinates has an evenly spaced subset scanned.
  Index max_scanned_coordinates = 32;
  Index max_bundle_dimension = 40;
  /// A constant cost counts as a penalty if it exceeds the starting cost by this fraction, plus
  /// `min_penalty_excess`.
  double penalty_margin = 1e-3;
  double min_penalty_excess = 1e-200;
  /// A plateau is sampled within radii that halve down to this many lengths.
  double min_plateau_radius = 0.25;
};

}  // namespace nashkit::detail
