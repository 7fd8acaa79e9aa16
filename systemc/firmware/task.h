// The hardware's work for one instruction of a TFHE program.
#pragma once

#include <array>

#include "systemc/firmware/job.h"
#include "systemc/firmware/list.h"
#include "systemc/firmware/memory.h"

namespace torusdrive::firmware {

// What the tasks of a run have in common.
struct Setting {
  explicit Setting(const Shape& shape) : sample_bytes(shape.SampleBytes()) {
    submission.descriptor.shape = shape;
  }

  const uint64_t sample_bytes;
  // It has the shape and the keys. The scheduler fills in the rest for each task that it submits.
  hal::Submission<hal::Operation> submission{};
};

class Task;

// A task's hold on a buffer that it reads. It is among the buffer's readers until the buffer has been
// written.
struct Reader : Link {
  Buffer buffer;
  Task* task;
};

class Task : public Link {
 public:
  enum class Kind : uint8_t {
    kNothing,
    kCopy,       // Of one sample, from `a` to `out`.
    kOperation,  // For the queue of other operations.
    kBootstrap,
  };

  explicit Task(const Shared<Setting>& setting) : setting(setting) {}

  Kind kind = Kind::kNothing;
  uint8_t operands = 0;  // That the firmware reached for it.
  // These are the fields of hal::Operation that differ from task to task.
  hal::Operation::Code code{};
  uint8_t steps = 0;
  uint32_t count = 0;
  Address out = 0, a = 0, b = 0, table = 0;
  uint64_t scalar = 0;

  const Shared<Setting> setting;
  Buffer writes;
  std::array<Reader, 2> reads;

 private:
  friend class Scheduler;

  Job* job_;
  hal::Label label_;
  uint32_t tag_ = 0;
  uint32_t unwritten_ = 0;  // How many of the buffers that it reads are still to be written.
};

}  // namespace torusdrive::firmware
