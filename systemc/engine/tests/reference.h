// A slow bootstrap, written from the text of docs/protocol.md. It shares no code with the engine.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "systemc/protocol/wire.h"

namespace torusdrive::engine::test {

using Words = std::vector<uint32_t>;

Words RandomWords(std::mt19937& random, size_t count);

// The arithmetic does not care whether a key is an encryption of anything, so these are random words.
struct Keys {
  Keys(const wire::KeySet& key_set, uint32_t seed);

  std::vector<uint64_t> Bkntt() const;
  Words Bootstrap(const Words& test_vector, const Words& sample) const;

  wire::KeySet set;
  size_t n, N, k;
  Words coefficients;  // [n][l][k + 1][k + 1][N]
  Words ksk;
};

}  // namespace torusdrive::engine::test
