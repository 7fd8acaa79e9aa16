#include "systemc/engine/rings/ring_run.h"

#include <algorithm>
#include <set>
#include <utility>

namespace torusdrive::engine {
namespace {

using Op = wire::Instruction;

constexpr size_t kBlockWords = wire::kBlockBytes / sizeof(uint64_t);

// Of the registers that one instruction holds in main memory.
uint64_t MostBytesAtOnce(const Program& program, const RingNeeds& needs) {
  uint64_t most = 0;
  std::set<uint64_t> copied;
  for (size_t index = 0; index < needs.steps.size(); ++index) {
    const Operands& operands = program.instructions[index].operands;
    const RingNeeds::Step& step = needs.steps[index];
    std::map<std::pair<uint64_t, bool>, uint64_t> held;  // By register, and whether it is the working copy.
    for (size_t i = 0; i < kMaxOperands; ++i) {
      if (step.sources[i].basis == 0) continue;
      const bool is_copy = copied.count(operands[i]) != 0;
      held[{operands[i], is_copy}] = is_copy ? needs.written.at(operands[i]) : step.sources[i].Bytes();
    }
    if (step.target.basis != 0) {
      held[{operands[0], true}] = needs.written.at(operands[0]);
      copied.insert(operands[0]);
    }
    uint64_t bytes = 0;
    for (const auto& one : held) bytes += one.second;
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace

RingRun::RingRun(Job& job, const RegisterName& name, Program program, const Columns& columns,
                 uint64_t room_for_result)
    : job_(job),
      key_id_(name.key_id),
      program_(std::move(program)),
      needs_(SurveyRings(job, name, program_, columns)) {
  result_.CheckRoom(needs_.emitted_blocks, room_for_result, program_.name);
  uint64_t pages = 0;
  for (const auto& copy : needs_.written) pages += copy.second / kPageBytes;
  const uint64_t at_once = MostBytesAtOnce(program_, needs_);
  const auto expect_copies = [&] {
    const std::string purpose = "the working copies of " + program_.name;
    if (pages == 0) return;
    job.ports.pager.Send(ExpectOperands{at_once, program_.name});
    job.ports.pager.Send(ExpectSamples{pages, kPageBytes, purpose});
  };
  expect_copies();  // Before anything is paged out for the rest, and again with the room that is left.
  if (needs_.emitted_blocks > 0) result_.Reserve(needs_.emitted_blocks, "the result of " + program_.name);
  sequencer_.Open(columns, needs_.columns, needs_.tower[0].size() * sizeof(uint64_t));
  expect_copies();
}

void RingRun::Execute() {
  job_.beyond_the_paper = true;
  sequencer_.Run([this](const Instruction& instruction) {
    job_.Step("decode");
    const RingNeeds::Step& step = needs_.steps[sequencer_.present()];
    if (instruction.Is(Op::kREmit)) {
      Emit(instruction.operands[0], step.sources[0]);
    } else if (instruction.Is(Op::kRFetch)) {
      Fetch(instruction.operands[0], instruction.operands[1], step.target);
    } else if (step.target.basis != 0) {
      Compute(instruction, step);
    }
  });
}

void RingRun::Emit(uint64_t id, const RingShape& shape) {
  const Pin from = Source(id, shape);
  job_.ReachOperand();
  const Address to = result_.Next(shape.Bytes() / wire::kBlockBytes);
  job_.Move(Place::MainMemory(from.address()), Place::MainMemory(to), shape.Bytes());
}

void RingRun::Fetch(uint64_t id, uint64_t column, const RingShape& shape) {
  const Pin to = Target(id);
  job_.ReachOperand();
  const Residues residues = WordsAt(to, shape);
  Address next = to.address();
  for (const unsigned modulus : ModuliOf(shape.basis)) {
    sequencer_.Stream(column).Next(std::exchange(next, next + shape.ResidueBytes()));
    CheckResidue(kernels::LargestWord(residues[modulus], size_t{1} << shape.log_n), modulus, "column",
                 column);
  }
  ChargeMove(Place::MainMemory(0), Place::MainMemory(0), shape.Bytes());
}

// The emulator computes on the words where they are, and only counts their way through the cache.
void RingRun::Compute(const Instruction& instruction, const RingNeeds::Step& step) {
  std::array<Pin, kMaxOperands> pins;
  Sources sources;
  for (size_t i = 0; i < kMaxOperands; ++i) {
    const RingShape& shape = step.sources[i];
    if (shape.basis == 0) continue;
    pins[i] = Source(instruction.operands[i], shape);
    sources[i] = WordsAt(pins[i], shape);
    const RingShape read{BasisRead(instruction, shape, step.target), shape.log_n};
    ChargeMove(Place::MainMemory(0), Place::Cache(0), read.Bytes());
  }
  const Pin to = Target(instruction.operands[0]);
  job_.Step("start a module");
  microprograms_.Execute(instruction, WordsAt(to, step.target), sources);
  ChargeMove(Place::Cache(0), Place::MainMemory(0), step.target.Bytes());
}

Pin RingRun::Source(uint64_t id, const RingShape& shape) {
  job_.ReachOperand();
  if (const auto copy = copies_.find(id); copy != copies_.end())
    return job_.ports.pager.Hold(copy->second, Access::kRead);
  Register& loaded = job_.Find({RegisterName::kSample, key_id_, static_cast<uint32_t>(id)});
  Pin pin = job_.ports.pager.Hold(loaded.storage, Access::kRead);
  const size_t blocks = shape.Bytes() / wire::kBlockBytes, each = blocks / shape.Residues();
  const uint64_t* words = WordsAt(pin, shape).words;
  std::vector<uint64_t>& largest = loaded.largest_words;
  while (largest.size() < blocks)
    largest.push_back(kernels::LargestWord(words + largest.size() * kBlockWords, kBlockWords));
  for (size_t block = 0; block < blocks; ++block) CheckResidue(largest[block], block / each, "register", id);
  return pin;
}

Pin RingRun::Target(uint64_t id) {
  job_.ReachOperand();
  auto copy = copies_.find(id);
  if (copy == copies_.end())
    copy = copies_.emplace(id, job_.ports.pager.Map(Area::kPaged, needs_.written.at(id), "a working copy"))
               .first;
  return job_.ports.pager.Hold(copy->second, Access::kOverwrite);
}

Residues RingRun::WordsAt(const Pin& pin, const RingShape& shape) {
  return {job_.ports.main_memory.Map<uint64_t>(pin.address(), shape.Bytes() / sizeof(uint64_t)), shape};
}

void RingRun::CheckResidue(uint64_t largest, unsigned modulus, const char* holder, uint64_t number) const {
  if (largest < microprograms_.Modulus(modulus)) return;
  throw Fault(wire::Status::kBadResidue, "The word {} of {} {} is not below modulus {} of {}, which is {}.",
              largest, holder, number, modulus, program_.name, microprograms_.Modulus(modulus));
}

void RingRun::ChargeMove(const Place& from, const Place& to, uint64_t bytes) {
  const TimeOnly counted(job_);
  job_.Move(from, to, bytes);
}

}  // namespace torusdrive::engine
