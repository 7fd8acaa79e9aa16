// What the hardware does for each instruction of a TFHE program. Runs and prices both come from this.
#pragma once

#include <memory>

#include "systemc/firmware/program.h"
#include "systemc/firmware/task.h"

namespace torusdrive::firmware {

// The task has no addresses yet. A run gives it those of the operands, by their roles.
std::unique_ptr<Task> TaskOf(const Instruction& instruction, const Shared<Setting>& setting);

}  // namespace torusdrive::firmware
