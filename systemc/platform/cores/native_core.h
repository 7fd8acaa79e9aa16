// The core as tuned SIMD kernels.
#pragma once

#include <memory>

#include "systemc/platform/cores/core.h"
#include "systemc/platform/host_memory.h"
#include "systemc/platform/options.h"

namespace torusdrive::engine {

// Its copies of keys count against the host's memory.
std::unique_ptr<Core> MakeNativeCore(kernels::ThreadPool& pool, HostMemory& host, KeyCopies* copies);

// Any operation on residues, also those that are not a core's.
void ComputeResidues(const ResidueStream& stream, kernels::ThreadPool& pool);

}  // namespace torusdrive::engine
