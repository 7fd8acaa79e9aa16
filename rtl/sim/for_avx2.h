// Included ahead of a Verilated model that runs only on a CPU with AVX2 and BMI, where it is a tenth faster.
// Verilator's own headers come first, since the linker shares their functions with the other models.
#pragma once

#include <verilated.h>
#include <verilated_dpi.h>

#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx2,bmi,bmi2")
#endif
