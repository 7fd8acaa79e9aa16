// Chooses the instruction set that the kernels run on. Every level gives the same words.
#pragma once

#include <string_view>
#include <vector>

namespace torusdrive::kernels {

enum class SimdLevel { kAvx512, kAvx2, kPortable };

// The levels that this CPU has, fastest first. The last is always kPortable.
std::vector<SimdLevel> SupportedSimdLevels();

// "avx512", "avx2" or "portable".
std::string_view SimdLevelName(SimdLevel level);

// Throws std::invalid_argument for a name that SimdLevelName never gives.
SimdLevel ParseSimdLevel(std::string_view name);

// The fastest supported level, until one is forced.
SimdLevel ActiveSimdLevel();

// Applies to the whole process, but a BlindRotator keeps the level that its copy of the key was made for.
// Throws std::invalid_argument, and changes nothing, if the CPU lacks `level`.
void ForceSimdLevel(SimdLevel level);

}  // namespace torusdrive::kernels
