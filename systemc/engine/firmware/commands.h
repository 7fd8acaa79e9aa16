// The intercepted and vendor commands of docs/protocol.md.
#pragma once

#include <cstdint>
#include <vector>

#include "systemc/engine/firmware/job.h"
#include "systemc/engine/payload.h"

namespace torusdrive::engine {

struct Request {
  const Command& command;
  uint8_t* data;
  uint32_t bytes;
  const char* name = "Unknown command";        // The answer, for the trace.
  std::vector<RegisterName> completed_keys{};  // The answer: each BKNTT whose last extent this brought.
};

// Runs inside a transaction of the register table, and throws if that must be undone. Writing to the SSD is
// each command's last step.
void Perform(Job& job, Request& request);

}  // namespace torusdrive::engine
