// What the benches read and write. Everything is a 64-bit word in the host's byte order.
//
//   standard input:   for each pair: 1 if inverse or else 0, log2 N, then the two polynomials
//   standard output:  for each pair: the cycle of its last beat, then the two polynomials
#pragma once

#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include "rtl/sim/ntt_core.h"

namespace torusdrive::rtl {

// Passes the pairs on standard input to `run`, which acts like NttCore::Run. Returns an exit status.
template <typename Run>
int ServeJob(const Run& run) {
  constexpr uint64_t kLargestLogN = 15;
  try {
    std::vector<std::vector<uint64_t>> buffers;
    std::vector<NttPair> pairs;
    uint64_t header[2];
    while (const size_t bytes = std::fread(header, 1, sizeof(header), stdin)) {
      if (bytes != sizeof(header)) throw std::runtime_error("the input ends inside a header");
      if (header[1] > kLargestLogN) throw std::runtime_error("log2 N is " + std::to_string(header[1]));
      const size_t n = size_t{1} << header[1];
      uint64_t* words = buffers.emplace_back(2 * n).data();
      if (std::fread(words, sizeof(uint64_t), 2 * n, stdin) != 2 * n) {
        throw std::runtime_error("the input ends inside a polynomial");
      }
      const Direction direction = header[0] != 0 ? Direction::kInverse : Direction::kForward;
      pairs.push_back({direction, static_cast<unsigned>(header[1]), words, words + n});
    }

    const std::vector<uint64_t> cycles = run(pairs);

    for (size_t i = 0; i < pairs.size(); ++i) {
      std::fwrite(&cycles.at(i), sizeof(uint64_t), 1, stdout);
      std::fwrite(buffers[i].data(), sizeof(uint64_t), buffers[i].size(), stdout);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::runtime_error("cannot write results");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace torusdrive::rtl
