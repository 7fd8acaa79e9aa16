// One run of a program.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/firmware/job.h"
#include "systemc/engine/firmware/program.h"

namespace torusdrive::engine {

// Reads and checks a loaded program.
Program FetchProgram(Job& job, const RegisterName& name);

// Instructions reach registers only through Source, Target and TestVector, one operand at a time.
class Run {
  uint32_t key_id_;
  Program program_;

 public:
  // Checks the whole program against the registers, and that its result fits in `room_for_result` bytes.
  Run(Job& job, uint32_t key_id, uint32_t program_id, uint64_t room_for_result);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // Leaves the result, of `sample_bytes`, in the cache, and says where.
  Place Execute();

  // A sample's present value in main memory.
  Pin Source(uint64_t id);
  // Where its next value goes: a working copy, which is its Source from now on.
  Pin Target(uint64_t id);
  const Register& TestVector(uint64_t id);

  Job& job;
  Register& bkntt;
  const Register& ksk;
  const kernels::Shape shape;
  const CacheLayout at;
  const uint64_t sample_bytes;

 private:
  void CheckOperands();
  void CheckRead(const RegisterName& name, uint64_t bytes);
  void CheckTag(const Register& read);
  RegisterName Name(wire::RegisterType type, uint64_t id) const {
    return {type, key_id_, static_cast<uint32_t>(id)};
  }

  const Register* tagged_ = nullptr;  // The first register read that has a key tag.
  // Of each sample that the program writes, from its first write on. They are in the paged area.
  std::map<uint64_t, std::optional<Region>> copies_;
};

}  // namespace torusdrive::engine
