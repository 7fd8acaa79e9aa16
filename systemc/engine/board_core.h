// Reads a board file's [core] table.
#pragma once

#include <filesystem>

#include "rtl/sim/core_spec.h"
#include "systemc/engine/board_table.h"

namespace torusdrive::engine::board_file {

// Its sources are relative to `folder`.
rtl::CoreSpec ReadCore(Table table, const std::filesystem::path& folder);

// Narrows a family to the key sets that the core has room for. Says whether any are left.
bool FitToCore(wire::KeySetFamily& family, const rtl::CoreSpec& core);

}  // namespace torusdrive::engine::board_file
