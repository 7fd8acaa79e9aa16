#pragma once

#include <verilated.h>

namespace torusdrive::rtl {

// Left alone, a context starts an idle thread for each processor.
struct UnthreadedContext : VerilatedContext {
  UnthreadedContext() { threads(1); }
};

}  // namespace torusdrive::rtl
