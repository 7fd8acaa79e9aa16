// Which key sets a board takes.
#pragma once

#include "systemc/engine/board.h"
#include "systemc/kernels/shape.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// For a key set that some board could take.
kernels::Shape ShapeOf(const wire::KeySet& key_set);

// Throws Unsupported Key Set.
void CheckKeySet(const wire::KeySet& key_set, const Board& board);

}  // namespace torusdrive::engine
