#pragma once

#include <stdexcept>

namespace nashkit {

/// Misuse of the library. The message names the field, its value and the violated rule.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace nashkit
