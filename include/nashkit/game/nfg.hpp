#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/game/normal_form.hpp>
#include <string>

namespace nashkit {

/// Reads a Gambit file in the payoff form or the outcome form. Throws `InvalidArgument` with the
/// line and the cause.
[[nodiscard]] NormalForm read_nfg(const std::string& path);

/// Writes the payoff form, with names, so that it reads back to the same bits. A regular file is
/// replaced atomically, and a FIFO or a device is written to.
void write_nfg(const std::string& path, const NormalForm& game);

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/nfg_impl.hpp>
#endif
