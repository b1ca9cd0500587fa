// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/game/check/check_impl.hpp>
