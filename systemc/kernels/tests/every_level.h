// A fixture that runs each of its tests on every SIMD level that the CPU has.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "systemc/kernels/simd.h"

namespace torusdrive::kernels {

class EveryLevel : public testing::TestWithParam<SimdLevel> {
 protected:
  void SetUp() override { ForceSimdLevel(GetParam()); }
  void TearDown() override { ForceSimdLevel(SupportedSimdLevels().front()); }

  std::mt19937_64 random_{1};
};

inline std::string LevelTestName(const testing::TestParamInfo<SimdLevel>& info) {
  return std::string(SimdLevelName(info.param));
}

}  // namespace torusdrive::kernels
