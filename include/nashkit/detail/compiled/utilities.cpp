// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/bandit/checkpoint_impl.hpp>
#include <nashkit/detail/bandit/replicate_impl.hpp>
#include <nashkit/detail/game/nfg_impl.hpp>
#include <nashkit/detail/sets/polytope_impl.hpp>
