#pragma once

// Learning and solving convex games.

#include <nashkit/analysis/gap.hpp>
#include <nashkit/analysis/regret.hpp>
#include <nashkit/analysis/solve.hpp>
#include <nashkit/bandit/checkpoint.hpp>
#include <nashkit/bandit/dual_player.hpp>
#include <nashkit/bandit/finite/learn.hpp>
#include <nashkit/bandit/learn.hpp>
#include <nashkit/bandit/methods/extremum_seeking.hpp>
#include <nashkit/bandit/methods/one_point.hpp>
#include <nashkit/bandit/methods/published.hpp>
#include <nashkit/bandit/observers.hpp>
#include <nashkit/bandit/player.hpp>
#include <nashkit/bandit/replicate.hpp>
#include <nashkit/bandit/slots.hpp>
#include <nashkit/game/finite_game.hpp>
#include <nashkit/game/nfg.hpp>
#include <nashkit/game/variational_inequality.hpp>
#include <nashkit/sets/ball.hpp>
#include <nashkit/sets/polytope.hpp>
#include <nashkit/sets/product_set.hpp>
