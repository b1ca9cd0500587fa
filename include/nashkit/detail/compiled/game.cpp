// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/bandit/checkpoint_impl.hpp>
#include <nashkit/detail/bandit/observers_impl.hpp>
#include <nashkit/detail/bandit/replicate_impl.hpp>
#include <nashkit/detail/bandit/slots_impl.hpp>
#include <nashkit/detail/core/archive_impl.hpp>
#include <nashkit/detail/game/finite_game_impl.hpp>
#include <nashkit/detail/game/nfg_impl.hpp>
#include <nashkit/detail/game/shared_constraints_impl.hpp>
#include <nashkit/detail/sets/budget_impl.hpp>
#include <nashkit/detail/sets/polytope_impl.hpp>
