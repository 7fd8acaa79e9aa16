// A waveform of a Verilated model's first cycles, in an FST file.
#pragma once

#include <verilated_fst_c.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace torusdrive::rtl {

// The file is complete after its last cycle, or when this is destroyed. A unit of its time is half a cycle.
class Waves {
 public:
  // `attach` registers the model's signals. Throws std::runtime_error if the file cannot be opened.
  Waves(const std::string& path, uint64_t cycles, const std::function<void(VerilatedFstC*)>& attach);
  ~Waves();

  // After each edge of the clock.
  void Sample();

 private:
  std::unique_ptr<VerilatedFstC> file_;
  uint64_t edges_ = 0;
  uint64_t most_edges_;
};

}  // namespace torusdrive::rtl
