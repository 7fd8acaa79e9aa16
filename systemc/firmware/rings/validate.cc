#include "systemc/firmware/rings/validate.h"

#include <algorithm>

#include "systemc/firmware/inputs.h"

namespace torusdrive::firmware {
namespace {

class Validator {
 public:
  Validator(const Hardware& hardware, const Registers& registers, const Program& program,
            const Columns* columns, RingNeeds& needs)
      : hardware_(hardware), registers_(registers), program_(program), columns_(columns), needs_(needs) {}

  Outcome Visit(size_t index) {
    const Instruction& instruction = program_.instructions[index];
    RingStep& step = needs_.steps.emplace_back();
    if (instruction.Is(Op::kRing)) return Extend(needs_.tower, instruction.operands, hardware_);
    if (!inputs_) TRY(inputs_.emplace(program_, columns_, ResidueBytes()).CheckTag(*program_.source));
    Inputs& inputs = *inputs_;

    const auto& roles = instruction.kind->roles;
    for (size_t i = 0; i < roles.size(); ++i) {
      if (wire::Reads(roles[i])) TRY(Read(instruction.operands[i], inputs, step.sources[i]));
    }
    if (wire::Writes(roles[0])) {
      TRY(ShapeTarget(instruction, needs_.tower, hardware_, step));
      Write(instruction.operands[0], step.target);
    }
    TRY(inputs.Follow(index));
    if (instruction.Is(Op::kREmit))
      needs_.emitted_blocks += inputs.repeats() * (step.sources[0].Bytes() / wire::kBlockBytes);
    if (instruction.Is(Op::kWhile)) in_loop_.clear();
    if (instruction.Is(Op::kStop)) needs_.columns = inputs.NamedColumns();
    return instruction.Is(Op::kEnd) ? LeaveLoop() : Outcome{};
  }

 private:
  // How a loop first uses a register.
  struct FirstUse {
    bool reads;
    RingShape before;
  };

  uint64_t ResidueBytes() const { return needs_.tower[0].size() * sizeof(uint64_t); }

  Outcome Read(uint64_t id, Inputs& inputs, RingShape& shape) {
    if (shapes_.count(id) == 0) TRY(ShapeOfLoaded(id, inputs, shapes_[id]));
    shape = shapes_[id];
    REQUIRE(shape.basis != 0, Status::kBadProgram,
            "What register {} holds depends on whether a loop has run.", id);
    in_loop_.try_emplace(id, FirstUse{true, shape});
    return {};
  }

  Outcome ShapeOfLoaded(uint64_t id, Inputs& inputs, RingShape& shape) {
    const RegisterName name(RegisterName::kSample, program_.key_id, static_cast<uint32_t>(id));
    Register* read = nullptr;
    TRY(registers_.Find(name, read));
    const uint64_t bytes = read->descriptor.total_size, residues = bytes / ResidueBytes();
    REQUIRE(bytes % ResidueBytes() == 0 && residues <= needs_.tower.size(), Status::kSizeMismatch,
            "The size of {} is {} bytes, but must be 1 to {} residues of {}.", name.Words(), bytes,
            needs_.tower.size(), ResidueBytes());
    shape = {static_cast<uint32_t>((uint64_t{1} << residues) - 1), needs_.tower[0].log_n};
    return inputs.CheckTag(*read);
  }

  void Write(uint64_t id, const RingShape& shape) {
    in_loop_.try_emplace(id, FirstUse{false, shapes_[id]});
    shapes_[id] = shape;
    needs_.written[id] = std::max(needs_.written[id], shape.Bytes());
  }

  // Every round must find the same shapes, and so must the code after a loop that never ran.
  Outcome LeaveLoop() {
    for (const auto& [id, first] : in_loop_) {
      if (shapes_[id] == first.before) continue;
      REQUIRE(!first.reads, Status::kBadProgram,
              "The loop reads register {}, and then changes its basis or its N.", id);
      shapes_[id] = {};
    }
    return {};
  }

  const Hardware& hardware_;
  const Registers& registers_;
  const Program& program_;
  const Columns* columns_;
  RingNeeds& needs_;
  std::optional<Inputs> inputs_;          // Once the tower is known.
  std::map<uint64_t, RingShape> shapes_;  // An empty basis is one that cannot be known.
  std::map<uint64_t, FirstUse> in_loop_;  // Since the last `while`.
};

}  // namespace

Outcome ValidateRings(Job& job, const Registers& registers, const Program& program, const Columns* columns,
                      RingNeeds& needs) {
  // The steps and the tables of their validation take less than this for each byte of code.
  constexpr uint64_t kHeapForEachByte = 32;
  TRY(job.hardware.ExpectHeap(kHeapForEachByte * program.source->descriptor.total_size, program.name));
  needs.steps.reserve(program.instructions.size());
  Validator validator(job.hardware, registers, program, columns, needs);
  return VisitEach(job, program, [&](size_t index) { return validator.Visit(index); });
}

}  // namespace torusdrive::firmware
