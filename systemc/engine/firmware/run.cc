#include "systemc/engine/firmware/run.h"

#include <algorithm>
#include <utility>

#include "systemc/engine/key_set.h"

namespace torusdrive::engine {

using wire::RegisterType;
using Op = wire::Instruction;

Program FetchProgram(Job& job, const RegisterName& name) {
  const Register& source = job.Find(name);
  std::vector<uint8_t> bytes(source.descriptor.total_size);
  job.Move(Place::MainMemory(source.address()), Place::Firmware(bytes.data()), bytes.size());
  return DecodeProgram(bytes, name.Text(), job.board);
}

Run::Run(Job& job, const RegisterName& name, Program program, const Columns& columns,
         uint64_t room_for_result)
    : job_(job),
      key_id_(name.key_id),
      program_(std::move(program)),
      needs_(Survey(job, name, program_, columns)),
      machine_(job, needs_.keys.bkntt->descriptor.key_set, this),
      result_(job, machine_.sample_bytes) {
  const uint64_t samples = needs_.emitted + program_.instructions.back().Is(Op::kReturn);
  result_.CheckRoom(samples, room_for_result, program_.name);
  TakeMemory(columns, samples);
  machine_.bkntt = needs_.keys.bkntt->address();
  machine_.ksk = needs_.keys.ksk->address();
  if (needs_.keys.private_key != nullptr) machine_.private_key = needs_.keys.private_key->address();
  machine_.selectors = selectors_.fixed_address();
  machine_.tree = tree_.fixed_address();
  if (job.options.fidelity != wire::Fidelity::kRtl)
    machine_.twin = &twin_.emplace(machine_, *this, needs_.keys);
}

Run::~Run() { job_.ports.stack.Send(ClearStack{}); }

void Run::TakeMemory(const Columns& columns, uint64_t result_samples) {
  const Parameters& parameters = machine_.parameters;
  PagerPort& pager = job_.ports.pager;
  const auto expect_samples = [&] {
    const uint64_t samples = needs_.written.size() + program_.deepest_stack;
    if (samples == 0) return;
    pager.Send(ExpectSamples{samples, machine_.sample_bytes, "the working copies of " + program_.name});
  };
  expect_samples();  // Before anything is paged out for the rest, and again with the room that is left.
  if (needs_.emitted > 0) result_.Reserve(result_samples, "the result of " + program_.name);
  sequencer_.Open(columns, needs_.columns, machine_.sample_bytes);
  if (program_.selectors > 0) {
    selectors_ = pager.Map(Area::kPersistent, program_.selectors * parameters.SelectorBytes(),
                           "the selectors of " + program_.name);
  }
  if (const uint64_t nodes = parameters.TablePolynomials(program_.widest_lookup) / 2; nodes > 0) {
    tree_ = pager.Map(Area::kPersistent, nodes * parameters.RingBytes(), "the look-ups of " + program_.name);
  }
  expect_samples();
}

void Run::Execute() {
  job_.beyond_the_paper = program_.beyond_table_4 || !IsThePapers(machine_.parameters);
  sequencer_.Run([this](const Instruction& instruction) { machine_.Execute(instruction); });
  if (program_.instructions.back().Is(Op::kReturn)) result_.Return(machine_.at.first_sample);
}

const Region& Run::Source(uint64_t id) {
  if (const auto copy = copies_.find(id); copy != copies_.end()) return copy->second;
  return job_.Find({RegisterName::kSample, key_id_, static_cast<uint32_t>(id)}).storage;
}

const Region& Run::Target(uint64_t id) {
  if (const auto copy = copies_.find(id); copy != copies_.end()) return copy->second;
  return copies_[id] = job_.ports.pager.Map(Area::kPaged, machine_.sample_bytes, "a working copy");
}

const Register& Run::Table(uint64_t id) {
  return job_.Find({RegisterType::kTestVector, key_id_, static_cast<uint32_t>(id)});
}

std::vector<Question> Run::Questions(size_t most) {
  const uint64_t bytes = machine_.sample_bytes;
  const Instruction* first = &program_.instructions[sequencer_.present()];
  std::vector<Question> questions;
  // The last instruction is of another kind, so this stays within the program.
  for (const Instruction* next = first; questions.size() < most && next->kind == first->kind; ++next) {
    const uint64_t id = next->operands[1];
    const uint8_t* sample = job_.ports.cache.Map<uint8_t>(machine_.at.first_sample, bytes);
    if (next != first) {
      const auto writes_it = [id](const Instruction& one) {
        return one.Is(Op::kBootstrap) && one.operands[1] == id;
      };
      // A page-in has its own turn and its own cost.
      Peek peek{Source(id).virtual_address()};
      job_.ports.pager.Send(peek);
      if (!peek.result || std::any_of(first, next, writes_it)) break;
      sample = job_.ports.main_memory.Map<uint8_t>(*peek.result, bytes);
    }
    questions.push_back({&Table(next->operands[0]), Sample(sample, sample + bytes), next->operands[3]});
  }
  return questions;
}

}  // namespace torusdrive::engine
