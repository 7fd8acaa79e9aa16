#include "systemc/firmware/rings/run.h"

#include <algorithm>
#include <map>
#include <set>

#include "systemc/firmware/rings/microprograms.h"
#include "systemc/firmware/rings/validate.h"
#include "systemc/firmware/scheduler.h"
#include "systemc/firmware/sequencer.h"
#include "systemc/firmware/working_copies.h"

namespace torusdrive::firmware {
namespace {

// Of the registers that one instruction holds in main memory.
uint64_t MostBytesAtOnce(const Program& program, const RingNeeds& needs) {
  const auto copy_bytes = [&](uint64_t id) { return needs.written.find(id)->second; };
  uint64_t most = 0;
  std::set<uint64_t> copied;
  for (size_t index = 0; index < needs.steps.size(); ++index) {
    const Operands& operands = program.instructions[index].operands;
    const RingStep& step = needs.steps[index];
    std::map<std::pair<uint64_t, bool>, uint64_t> held;  // By register, and whether it is the working copy.
    for (size_t i = 0; i < operands.size(); ++i) {
      if (step.sources[i].basis == 0) continue;
      const bool is_copy = copied.count(operands[i]) != 0;
      held[{operands[i], is_copy}] = is_copy ? copy_bytes(operands[i]) : step.sources[i].Bytes();
    }
    if (step.target.basis != 0) {
      held[{operands[0], true}] = copy_bytes(operands[0]);
      copied.insert(operands[0]);
    }
    uint64_t bytes = 0;
    for (const auto& one : held) bytes += one.second;
    most = std::max(most, bytes);
  }
  return most;
}

class Run {
 public:
  Run(Request& request, const Program& program, const RingNeeds& needs)
      : request_(request), pager_(request.pager), program_(program), needs_(needs) {}

  Outcome TakeMemory(const Columns& columns) {
    TRY(request_.result.CheckRoom(needs_.emitted_blocks, wire::kBlockBytes, program_.name));
    const uint64_t at_once = MostBytesAtOnce(program_, needs_);
    request_.Note(hal::Work::kMakeCopy, needs_.written.size());
    // Before anything is paged out for the rest, and again with the room that is left.
    TRY(ExpectCopies(at_once));
    TRY(registers_.Open(needs_.written.size()));
    TRY(request_.result.Reserve(needs_.emitted_blocks * wire::kBlockBytes, true, program_.name));
    TRY(sequencer_.Open(columns, needs_.columns, needs_.tower[0].size() * sizeof(uint64_t)));
    return ExpectCopies(at_once);
  }

  Outcome Execute() {
    request_.completion.beyond_the_paper = true;
    TRY(microprograms_.SetTower());
    return sequencer_.Run([this](size_t index) -> Outcome {
      const Instruction& instruction = program_.instructions[index];
      TRY(instruction.Is(Op::kRFetch) ? Fetch(instruction, needs_.steps[index])
                                      : Dispatch(instruction, needs_.steps[index]));
      ++request_.completion.instructions;
      return {};
    });
  }

 private:
  Outcome ExpectCopies(uint64_t at_once) const {
    uint64_t pages = 0;
    for (const auto& copy : needs_.written) pages += copy.second / kPageBytes;
    if (pages == 0) return {};
    TRY(pager_.ExpectOperands(at_once, program_.name));
    return pager_.ExpectSamples(pages, kPageBytes, Text("the working copies of {}", program_.name));
  }

  Outcome Dispatch(const Instruction& instruction, const RingStep& step) {
    const Operands& operands = instruction.operands;
    std::array<Buffer, wire::kMaxOperands> held;
    Addresses sources{};
    bool reads_target = false, in_place = true;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (step.sources[i].basis == 0) continue;
      TRY(Source(instruction, i, step.sources[i], held[i]));
      sources[i] = held[i]->address();
      if (operands[i] != operands[0]) continue;
      reads_target = true;
      in_place &= WorksInPlace(instruction, step.sources[i], step.target);
    }

    Buffer written;
    Address target = 0;
    if (step.target.basis != 0) {
      TRY(Target(instruction, reads_target && in_place ? Access::kUpdate : Access::kOverwrite, written));
      target = written->address();
    } else if (instruction.Is(Op::kREmit)) {
      target = request_.result.Next(step.sources[0].Bytes());
    }
    return microprograms_.Execute(instruction, step, target, sources);
  }

  Outcome Fetch(const Instruction& instruction, const RingStep& step) {
    Buffer target;
    TRY(Target(instruction, Access::kOverwrite, target));
    microprograms_.Decode(instruction, step);
    const uint64_t column = instruction.operands[1];
    TRY(sequencer_.Stream(column).Next(target->address(), step.target.Bytes()));
    std::vector<uint64_t> largest;
    TRY(FindLargest(target, step.target, largest));
    return CheckResidues(largest, step.target, "column", column);
  }

  Outcome Source(const Instruction& instruction, size_t operand, const RingShape& shape, Buffer& buffer) {
    Register* loaded = nullptr;
    TRY(registers_.Source(instruction, operand, buffer, loaded));
    if (loaded == nullptr) return {};
    // A program with another N cuts the register into another number of residues.
    if (loaded->largest_words.size() != shape.Residues())
      TRY(FindLargest(buffer, shape, loaded->largest_words));
    return CheckResidues(loaded->largest_words, shape, "register", instruction.operands[operand]);
  }

  Outcome Target(const Instruction& instruction, Access access, Buffer& buffer) {
    return registers_.Target(instruction, 0, needs_.written.find(instruction.operands[0])->second, access,
                             buffer);
  }

  // The largest word of each residue.
  Outcome FindLargest(const Buffer& buffer, const RingShape& shape, std::vector<uint64_t>& largest) {
    std::vector<uint64_t> found(shape.Residues());
    for (size_t i = 0; i < found.size(); ++i) {
      const Address residue = buffer->address() + i * shape.ResidueBytes();
      TRY(request_.Operate({hal::Operation::Code::kLargest, 0, residue, 0, uint64_t{1} << shape.log_n},
                           &found[i]));
    }
    largest = std::move(found);
    return {};
  }

  Outcome CheckResidues(const std::vector<uint64_t>& largest, const RingShape& shape, const char* holder,
                        uint64_t number) const {
    auto word = largest.begin();
    for (const unsigned j : ModuliOf(shape.basis)) {
      const uint64_t modulus = needs_.tower[j].modulus;
      REQUIRE(*word < modulus, Status::kBadResidue,
              "The word {} of {} {} is not below modulus {} of {}, which is {}.", *word, holder, number, j,
              program_.name, modulus);
      ++word;
    }
    return {};
  }

  Request& request_;
  Pager& pager_;
  const Program& program_;
  const RingNeeds& needs_;
  Microprograms microprograms_{request_, needs_.tower};
  Sequencer sequencer_{request_, program_};
  WorkingCopies registers_{request_, program_};
};

}  // namespace

Outcome RunRings(Request& request, const Program& program, const Columns& columns) {
  TRY(request.scheduler.AwaitTurn(request));
  RingNeeds needs;
  TRY(ValidateRings(request, request.registers, program, &columns, needs));
  Run run(request, program, needs);
  TRY(run.TakeMemory(columns));
  return run.Execute();
}

}  // namespace torusdrive::firmware
