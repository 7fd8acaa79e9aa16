// The Prices command's answer.
#pragma once

#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

// Walks the microprograms that runs use, with no data, and charges the job nothing. The key set has been
// checked.
wire::Prices PricesOf(const Job& job, const wire::KeySet& key_set);

}  // namespace torusdrive::engine
