// The 64-bit torus and look-ups, written from the text of docs/reference/protocol.md. It shares no code with
// the engine.
#pragma once

#include "systemc/tests/reference.h"

namespace torusdrive::engine::test {

using Wide = std::vector<uint64_t>;

Wide RandomWide(std::mt19937& random, size_t count);

// Random words, as in Keys. Those of BKNTT and PrvKSKNTT count as transformed already.
struct WideKeys {
  WideKeys(const wire::KeySet& key_set, uint32_t seed);

  Wide Bootstrap(const Wide& test_vector, const Wide& sample) const;
  std::vector<Wide> Selectors(const Wide& test_vector, const Wide& sample, size_t count) const;
  Wide LookUp(const Wide& table, const std::vector<Wide>& selectors, size_t bits) const;
  Wide BlindRotation(const Wide& test_vector, const Wide& sample) const;
  Wide Extract(const Wide& ring, size_t coefficient) const;

  wire::KeySet set;
  size_t n, N, k;
  Wide bkntt, ksk, private_key;

 private:
  Wide Cmux(const uint64_t* ggsw, unsigned beta, unsigned levels, Wide a, const Wide& b) const;
};

}  // namespace torusdrive::engine::test
