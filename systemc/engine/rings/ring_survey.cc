#include "systemc/engine/rings/ring_survey.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "systemc/engine/firmware/inputs.h"

namespace torusdrive::engine {
namespace {

using wire::Status;
using Op = wire::Instruction;

class Surveyor {
 public:
  Surveyor(Job& job, const RegisterName& name, const Program& program, const Columns& columns)
      : job_(job), name_(name), program_(program), columns_(columns) {}

  void Visit(size_t index) {
    const Instruction& instruction = program_.instructions[index];
    RingNeeds::Step& step = needs_.steps.emplace_back();
    if (instruction.Is(Op::kRing)) return Extend(needs_.tower, instruction.operands, job_.board);
    const auto& roles = instruction.kind->roles;
    for (size_t i = 0; i < kMaxOperands; ++i) {
      if (roles[i] == Role::kSource || roles[i] == Role::kSourceAndTarget)
        step.sources[i] = Read(instruction.operands[i]);
    }
    if (roles[0] == Role::kTarget || roles[0] == Role::kSourceAndTarget) {
      step.target = ShapeOfTarget(instruction, step.sources, needs_.tower, job_.board);
      Write(instruction.operands[0], step.target);
    }
    inputs().Follow(index);
    if (instruction.Is(Op::kREmit))
      needs_.emitted_blocks += inputs().repeats() * (step.sources[0].Bytes() / wire::kBlockBytes);
    if (instruction.Is(Op::kWhile)) in_loop_.clear();
    if (instruction.Is(Op::kEnd)) LeaveLoop();
  }

  RingNeeds Finish() {
    needs_.columns = inputs().NamedColumns();
    return std::move(needs_);
  }

 private:
  // How a loop first uses a register.
  struct FirstUse {
    bool reads;
    RingShape before;
  };

  uint64_t ResidueBytes() const { return needs_.tower[0].size() * sizeof(uint64_t); }

  // Once the tower is known.
  Inputs& inputs() {
    if (!inputs_) inputs_.emplace(program_, columns_, ResidueBytes()).CheckTag(job_.Find(name_));
    return *inputs_;
  }

  RingShape Read(uint64_t id) {
    auto known = shapes_.find(id);
    if (known == shapes_.end()) known = shapes_.emplace(id, Loaded(id)).first;
    if (known->second.basis == 0) {
      throw Fault(Status::kBadProgram, "What register {} holds depends on whether a loop has run.", id);
    }
    in_loop_.try_emplace(id, FirstUse{true, known->second});
    return known->second;
  }

  RingShape Loaded(uint64_t id) {
    const RegisterName name(RegisterName::kSample, name_.key_id, static_cast<uint32_t>(id));
    const Register& read = job_.Find(name);
    const uint64_t bytes = read.descriptor.total_size, residues = bytes / ResidueBytes();
    if (bytes % ResidueBytes() != 0 || residues > needs_.tower.size()) {
      throw Fault(Status::kSizeMismatch, "The size of {} is {} bytes, but must be 1 to {} residues of {}.",
                  name.Text(), bytes, needs_.tower.size(), ResidueBytes());
    }
    inputs().CheckTag(read);
    return {static_cast<uint32_t>((uint64_t{1} << residues) - 1), needs_.tower[0].log_n};
  }

  void Write(uint64_t id, const RingShape& shape) {
    in_loop_.try_emplace(id, FirstUse{false, shapes_[id]});
    shapes_[id] = shape;
    needs_.written[id] = std::max(needs_.written[id], shape.Bytes());
  }

  // Every round must find the same shapes, and so must the code after a loop that never ran.
  void LeaveLoop() {
    for (const auto& [id, first] : in_loop_) {
      if (shapes_[id] == first.before) continue;
      if (first.reads)
        throw Fault(Status::kBadProgram, "The loop reads register {}, and then changes its basis or its N.",
                    id);
      shapes_[id] = {};
    }
  }

  Job& job_;
  const RegisterName name_;
  const Program& program_;
  const Columns& columns_;
  RingNeeds needs_;
  std::optional<Inputs> inputs_;
  std::map<uint64_t, RingShape> shapes_;  // An empty basis is one that cannot be known.
  std::map<uint64_t, FirstUse> in_loop_;  // Since the last `while`.
};

}  // namespace

RingNeeds SurveyRings(Job& job, const RegisterName& name, const Program& program, const Columns& columns) {
  Surveyor surveyor(job, name, program, columns);
  VisitEach(job, program, [&](size_t index) { surveyor.Visit(index); });
  return surveyor.Finish();
}

}  // namespace torusdrive::engine
