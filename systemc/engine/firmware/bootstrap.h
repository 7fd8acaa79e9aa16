// The microprogram of a bootstrap, at each fidelity.
#pragma once

#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

// Does the slow work that a key's first bootstrap would otherwise do: it calibrates the NTT core and makes
// the tuned kernel's copy of the key. Takes no device time. Throws Out of Memory, Abort Requested or
// std::bad_alloc.
void PrepareKey(Job& job, Register& bkntt);

// Bootstraps the cache's first sample in place.
void Bootstrap(Job& job, Register& bkntt, const Register& ksk, const Register& test_vector);

}  // namespace torusdrive::engine
