// A guess at the bootstraps that a waiting command will ask for. A wrong guess wastes only wall time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "systemc/engine/firmware/batch.h"
#include "systemc/engine/firmware/job.h"
#include "systemc/engine/firmware/program.h"
#include "systemc/engine/payload.h"

namespace torusdrive::engine {

// It follows the command's program on copies of the samples, and changes nothing in the engine. It knows the
// paper's instructions on the 32-bit torus, and stops at anything else.
class Forecast {
 public:
  // One for each of the upcoming commands that will run a short program with this key.
  static std::vector<Forecast> OfUpcoming(const Job& job, const Command& running, const Register& bkntt);

  // Goes on to the next bootstrap. Gives nothing at the program's end, or where it cannot follow.
  std::optional<Question> Next(const Job& job);
  // The result of that bootstrap.
  void Answer(Sample result);

 private:
  using Samples = std::map<uint64_t, Sample>;

  Forecast(const Register& bkntt, Program program, Samples samples);
  Sample& Source(Job& job, uint64_t id);
  std::optional<Question> Follow(Job& job);

  uint32_t key_id_;
  Parameters parameters_;
  Program program_;
  size_t next_ = 0;
  Samples samples_;
  std::vector<Sample> stack_;
};

}  // namespace torusdrive::engine
