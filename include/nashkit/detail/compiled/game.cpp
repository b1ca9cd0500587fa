// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/bandit/observers_impl.hpp>
#include <nashkit/detail/bandit/player_support_impl.hpp>
#include <nashkit/detail/bandit/slots_impl.hpp>
#include <nashkit/detail/core/archive_impl.hpp>
#include <nashkit/detail/core/text_formatter_impl.hpp>
#include <nashkit/detail/game/finite_game_impl.hpp>
#include <nashkit/detail/game/outcome_impl.hpp>
#include <nashkit/detail/game/shared_constraints_impl.hpp>
#include <nashkit/detail/sets/any_set_impl.hpp>
#include <nashkit/detail/sets/budget_impl.hpp>
#include <nashkit/detail/sets/polyhedron_impl.hpp>
