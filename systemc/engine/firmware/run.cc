#include "systemc/engine/firmware/run.h"

#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "systemc/engine/key_set.h"

namespace torusdrive::engine {
namespace {

using wire::RegisterType;
using wire::Status;

// The register table, the page table, and the start of a data mover.
constexpr unsigned kOperandSteps = 3;

bool IsThePapers(const kernels::Shape& shape) {
  const auto fields = [](const kernels::Shape& s) { return std::tie(s.n, s.N, s.k, s.levels, s.ks_levels); };
  return fields(shape) == fields(kernels::kPaperShape);
}

}  // namespace

Program FetchProgram(Job& job, const RegisterName& name) {
  const Register& source = job.Find(name);
  std::vector<uint8_t> bytes(source.descriptor.total_size);
  job.Move(Place::MainMemory(source.address()), Place::Firmware(bytes.data()), bytes.size());
  return DecodeProgram(bytes, name.Text(), job.board);
}

Run::Run(Job& job, uint32_t key_id, uint32_t program_id, uint64_t room_for_result)
    : key_id_(key_id),
      program_(FetchProgram(job, Name(RegisterType::kProgram, program_id))),
      job(job),
      bkntt(job.Find(Name(RegisterType::kKey, wire::kBknttId))),
      ksk(job.Find(Name(RegisterType::kKey, wire::kKskId))),
      shape(ShapeOf(bkntt.descriptor.key_set)),
      at(shape),
      sample_bytes(shape.SampleWords() * sizeof(uint32_t)) {
  if (std::memcmp(&bkntt.descriptor.key_set, &ksk.descriptor.key_set, sizeof(wire::KeySet)) != 0) {
    throw Fault(Status::kKeyMismatch, "BKNTT and KSK of key set {} were made for different parameters.",
                key_id);
  }
  CheckTag(bkntt);
  CheckTag(ksk);
  CheckTag(job.Find(Name(RegisterType::kProgram, program_id)));
  CheckOperands();
  if (sample_bytes > room_for_result) {
    throw Fault(Status::kResultTooLarge, "The result of {} has {} bytes, but the command has room for {}.",
                program_.name, sample_bytes, room_for_result);
  }

  if (const uint64_t samples = copies_.size() + program_.deepest_stack; samples > 0) {
    job.ports.pager.Send(ExpectSamples{samples, sample_bytes, "the working copies of " + program_.name});
  }
}

Run::~Run() { job.ports.stack.Send(ClearStack{}); }

void Run::CheckOperands() {
  for (size_t index = 0; index < program_.instructions.size(); ++index) {
    const auto& [kind, operands] = program_.instructions[index];
    job.CheckCancelled();
    try {
      for (size_t i = 0; i < operands.size(); ++i) {
        const Role role = kind->roles[i];
        if (role == Role::kTestVector) {
          CheckRead(Name(RegisterType::kTestVector, operands[i]),
                    shape.AccumulatorWords() * sizeof(uint32_t));
        } else if ((role == Role::kSource || role == Role::kSourceAndTarget) &&
                   copies_.count(operands[i]) == 0) {
          CheckRead(Name(RegisterName::kSample, operands[i]), sample_bytes);
        }
      }
    } catch (const Fault& fault) {
      throw Fault(fault.status(), "Instruction {} ({}) of {} cannot run: {}", index, kind->name,
                  program_.name, fault.Clause());
    }
    // Only now, since `move n, n` reads before it writes.
    for (size_t i = 0; i < operands.size(); ++i) {
      if (kind->roles[i] == Role::kTarget || kind->roles[i] == Role::kSourceAndTarget) {
        copies_.try_emplace(operands[i]);
      }
    }
  }
}

void Run::CheckRead(const RegisterName& name, uint64_t bytes) {
  const Register& read = job.Find(name);
  if (read.descriptor.total_size != bytes) {
    throw Fault(Status::kSizeMismatch, "The size of {} is {} bytes, but its keys need {}.", name.Text(),
                read.descriptor.total_size, bytes);
  }
  CheckTag(read);
}

void Run::CheckTag(const Register& read) {
  if (read.descriptor.key_tag == 0) return;
  if (tagged_ == nullptr) tagged_ = &read;
  if (read.descriptor.key_tag != tagged_->descriptor.key_tag) {
    throw Fault(Status::kKeyMismatch,
                "The secret key behind {} (tag {:#x}) is not that behind {} (tag {:#x}).",
                RegisterName(read.descriptor).Text(), read.descriptor.key_tag,
                RegisterName(tagged_->descriptor).Text(), tagged_->descriptor.key_tag);
  }
}

Place Run::Execute() {
  wire::Counters& tally = job.tally;
  ++tally.programs;
  job.beyond_the_paper = !IsThePapers(shape);
  job.Charge(Firmware("start a run", true), job.board.run_cycles);

  for (const auto& [kind, operands] : program_.instructions) {
    job.CheckCancelled();
    const auto count_time = [this, name = kind->name, start = job.now()] {
      job.Note(Track::kInstructions, name, start, job.now() - start);
      job.tally.instruction_cycles += job.now() - start;
    };
    try {
      job.Step("decode");
      kind->execute(*this, operands);
    } catch (...) {
      count_time();
      throw;
    }
    count_time();
    ++tally.instructions;
  }
  return Place::Cache(at.first_sample);
}

Pin Run::Source(uint64_t id) {
  job.Step("reach an operand", kOperandSteps);
  const auto copy = copies_.find(id);
  const bool written = copy != copies_.end() && copy->second;
  return job.ports.pager.Hold(written ? *copy->second : job.Find(Name(RegisterName::kSample, id)).storage,
                              Access::kRead);
}

Pin Run::Target(uint64_t id) {
  job.Step("reach an operand", kOperandSteps);
  std::optional<Region>& copy = copies_.at(id);
  if (!copy) copy = job.ports.pager.Map(Area::kPaged, sample_bytes, "a working copy");
  return job.ports.pager.Hold(*copy, Access::kOverwrite);
}

const Register& Run::TestVector(uint64_t id) {
  job.Step("reach an operand", kOperandSteps);
  return job.Find(Name(RegisterType::kTestVector, id));
}

}  // namespace torusdrive::engine
