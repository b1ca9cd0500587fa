#pragma once

#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/sets/any_set.hpp>
#include <utility>

namespace nashkit {

NASHKIT_INLINE AnySet::AnySet(Box box)
    : set_{std::make_shared<const Model<Box>>(std::in_place, std::move(box))} {}

}  // namespace nashkit
