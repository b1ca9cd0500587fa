#pragma once

#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>

// Formats 1 and 2 identify sets and constraints by vectors, where later ones hold checksums. Each
// function compares those vectors, and returns false for a later format.

namespace nashkit::detail::migrations {

inline bool expect_set_vectors(Archive& archive, const Vector& center, const Vector& widths) {
  if (archive.get_version() >= 3) {
    return false;
  }
  archive.expect_near("action set", center);
  archive.expect_near("action set", widths);
  return true;
}

/// `column_sums` is empty if there are no constraints.
inline bool expect_constraint_vectors(Archive& archive, const Vector& column_sums,
                                      const Vector& lower, const Vector& upper) {
  if (archive.get_version() >= 3) {
    return false;
  }
  archive.expect_near("shared matrix", column_sums);
  archive.expect_near("shared limit", upper);
  if (archive.get_version() == 2) {
    archive.expect_near("shared limit", lower);
  }
  return true;
}

}  // namespace nashkit::detail::migrations
