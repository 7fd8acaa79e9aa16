// Bootstraps or circuit bootstraps that the native kernels compute together, outside the board's memories.
#pragma once

#include <cstdint>
#include <vector>

#include "systemc/engine/firmware/job.h"
#include "systemc/engine/parameters.h"

namespace torusdrive::engine {

// Words of either width.
using Sample = std::vector<uint8_t>;

template <typename Word>
Word* WordsOf(Sample& bytes) {
  return reinterpret_cast<Word*>(bytes.data());
}

struct Question {
  const Register* test_vector;
  Sample input;
  uint64_t selectors = 0;  // Or 0 for a bootstrap. A batch has one kind.
};

// Their keys.
struct KeyRegisters {
  Register* bkntt = nullptr;
  const Register* ksk = nullptr;
  const Register* private_key = nullptr;  // Only for a program that makes selectors.
};

// Each pass over a key serves all the questions, of which there are 1 to kernels::kMaxLanes.
class Batch {
 public:
  // Brings each as far as its first CMux.
  Batch(Job& job, const KeyRegisters& keys, std::vector<Question> questions);

  std::vector<Question>& questions() { return questions_; }
  // One for each question, to run the CMuxes on.
  const Lanes& lanes() const { return lanes_; }
  // After the last CMux: each question's sample, or its selectors.
  std::vector<Sample> Finish();

 private:
  template <typename Word>
  std::vector<Sample> SwitchKeys(const std::vector<Sample*>& samples);
  template <typename Word>
  Sample RotatedBack(const Word* ring, size_t lane) const;
  template <typename Word>
  Sample Extracted(Sample& ring, size_t coefficient) const;
  std::vector<Sample> MakeSelectors();

  Job& job_;
  const KeyRegisters keys_;
  const Parameters parameters_;
  std::vector<Question> questions_;
  std::vector<std::vector<uint32_t>> rotations_;
  std::vector<Sample> accumulators_;
  Lanes lanes_;
};

}  // namespace torusdrive::engine
