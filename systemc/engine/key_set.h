// Which key sets a board takes.
#pragma once

#include "systemc/engine/board.h"
#include "systemc/engine/parameters.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// Whether its costs are those that the paper timed.
bool IsThePapers(const Parameters& parameters);

// Throws Unsupported Key Set.
void CheckKeySet(const wire::KeySet& key_set, const Board& board);

}  // namespace torusdrive::engine
