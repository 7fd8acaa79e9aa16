#include "systemc/firmware/run.h"

#include <utility>
#include <vector>

#include "systemc/firmware/instructions.h"
#include "systemc/firmware/scheduler.h"
#include "systemc/firmware/sequencer.h"
#include "systemc/firmware/validate.h"
#include "systemc/firmware/working_copies.h"

namespace torusdrive::firmware {
namespace {

class Run {
 public:
  Run(Request& request, const Program& program, const Needs& needs)
      : request_(request), pager_(request.pager), program_(program), needs_(needs), shape_(needs.shape) {}

  Outcome TakeMemory(const Columns& columns) {
    const Shape& compression = needs_.compression;
    const uint64_t parts = program_.packs ? DivideUp(needs_.emitted, compression.PackSamples())
                                          : needs_.emitted + program_.instructions.back().Is(Op::kReturn);
    const uint64_t part_bytes = program_.packs ? compression.PackBytes() : shape_.SampleBytes();
    TRY(request_.result.CheckRoom(parts, part_bytes, program_.name));
    // The buffer for emitted samples takes the same work as a working copy.
    request_.Note(hal::Work::kMakeCopy, needs_.written + (needs_.emitted > 0 ? 1 : 0));
    TRY(ExpectSamples());  // Before anything is paged out for the rest, and again with the room that is left.
    TRY(registers_.Open(needs_.written));
    TRY(request_.hardware.ExpectHeap(program_.deepest_stack * sizeof(Region), program_.name));
    stack_.reserve(program_.deepest_stack);
    TRY(request_.result.Reserve(parts * part_bytes, needs_.emitted > 0, program_.name));
    TRY(sequencer_.Open(columns, needs_.columns, shape_.SampleBytes()));
    TRY(Reserve(program_.selectors * shape_.SelectorBytes(), "the selectors of {}", selectors_));
    TRY(Reserve(shape_.TablePolynomials(program_.widest_lookup) / 2 * shape_.RingBytes(),
                "the look-ups of {}", tree_));
    if (program_.rotates) TRY(RenewAccumulator());
    if (program_.packs)
      TRY(Reserve(compression.PackSamples() * shape_.SampleBytes(), "the samples that {} packs", unpacked_));
    for (const Instruction& one : program_.instructions) {
      if (!one.Is(Op::kPacked)) continue;
      auto& packs =
          sequencer_.Stream(one.operands[0]).packs.emplace(ColumnStream::Packs{one.operands[1], 0, {}});
      TRY(Reserve(compression.PackBytes(), "a pack for {}", packs.present));
    }
    return ExpectSamples();
  }

  [[gnu::hot, gnu::noinline]] Outcome Execute() {
    request_.completion.beyond_the_paper = program_.beyond_table_4 || !IsThePapers(shape_);
    return sequencer_.Run([this](size_t index) { return Dispatch(program_.instructions[index]); });
  }

 private:
  Outcome ExpectSamples() const {
    const uint64_t samples = needs_.written + program_.deepest_stack;
    if (samples == 0) return {};
    return pager_.ExpectSamples(samples, shape_.SampleBytes(),
                                Text("the working copies of {}", program_.name));
  }

  Outcome Reserve(uint64_t bytes, std::string_view purpose, Region& region) {
    if (bytes == 0) return {};
    return pager_.Map(request_, Area::kPersistent, bytes, Text(purpose, program_.name), region);
  }

  // Tasks keep the old one for as long as they need it.
  Outcome RenewAccumulator() {
    accumulator_ = {};
    return Reserve(shape_.RingBytes(), "the accumulator of {}", accumulator_);
  }

  Shared<Setting> SettingOf(const Shape& shape, Address bkntt, Address ksk) const {
    auto setting = Shared<Setting>::Make(shape);
    hal::Operation& operation = setting->submission.descriptor;
    operation.key_id = program_.key_id;
    operation.bkntt = bkntt;
    operation.ksk = ksk;
    operation.private_key = needs_.private_key;
    return setting;
  }

  Outcome Dispatch(const Instruction& instruction) {
    std::unique_ptr<Task> task = TaskOf(instruction, instruction.Is(Op::kUnpack) ? unpacking_ : setting_);
    TRY(BindSources(instruction, *task));
    // The target comes last, since a page-out before the scheduler has the task would not wait for its value.
    TRY(BindTarget(instruction, *task));
    if (task->reads[0].buffer) task->a = task->reads[0].buffer->address();
    if (task->reads[1].buffer) task->b = task->reads[1].buffer->address();
    if (task->writes) task->out += task->writes->address();
    if (instruction.Is(Op::kFetch)) return Fetch(instruction.operands[1], *task);
    TRY(request_.scheduler.Add(request_, std::move(task)));
    const bool is_due =
        waiting_ > 0 && (waiting_ == needs_.compression.PackSamples() || instruction.Is(Op::kStop));
    return is_due ? Pack() : Outcome{};
  }

  Outcome BindSources(const Instruction& instruction, Task& task) {
    const auto& roles = instruction.kind->roles;
    for (size_t i = 0, sources = 0; i < roles.size() && roles[i] != Role::kNone; ++i) {
      Register* found = nullptr;
      if (wire::Reads(roles[i])) {
        TRY(registers_.Source(instruction, i, task.reads[sources++].buffer, found));
      } else if (IsTable(roles[i])) {
        TRY(registers_.Loaded(wire::RegisterType::kTestVector, instruction, i, found));
        task.table = found->address();
      }
    }
    if (instruction.Is(Op::kPop)) return Pop(task);
    if (instruction.Is(Op::kLookup)) return BindSelectors(task);
    if (instruction.Is(Op::kExtract)) task.reads[0].buffer = accumulator_.fixed();
    return {};
  }

  Outcome BindTarget(const Instruction& instruction, Task& task) {
    const auto& roles = instruction.kind->roles;
    for (size_t i = 0; i < roles.size() && roles[i] != Role::kNone; ++i) {
      if (wire::Writes(roles[i]))
        return registers_.Target(instruction, i, sample_bytes_, Access::kOverwrite, task.writes);
    }
    return BindOtherTarget(instruction, task);
  }

  // For an instruction that writes no register.
  [[gnu::noinline]] Outcome BindOtherTarget(const Instruction& instruction, Task& task) {
    if (instruction.Is(Op::kReturn) || instruction.Is(Op::kEmit)) {
      task.out = request_.result.Next(sample_bytes_);
    } else if (instruction.Is(Op::kPush)) {
      TRY(pager_.Map(request_, Area::kPaged, sample_bytes_, "a sample on the stack", stack_.emplace_back()));
      return pager_.Find(request_, stack_.back(), Access::kOverwrite, task.writes);
    } else if (instruction.Is(Op::kPack)) {
      task.writes = unpacked_.fixed();
      task.out = waiting_++ * sample_bytes_;
    } else if (instruction.Is(Op::kBlindRotate)) {
      TRY(RenewAccumulator());
      task.writes = accumulator_.fixed();
    } else if (instruction.Is(Op::kCircuitBootstrap)) {
      if ((selectors_in_flight_ & SelectorsOf(instruction)) != 0) TRY(AwaitSelectors());
      selectors_in_flight_ |= SelectorsOf(instruction);
      task.writes = selectors_.fixed();
      task.out = instruction.operands[2] * shape_.SelectorBytes();
    }
    return {};
  }

  [[gnu::noinline]] Outcome Pop(Task& task) {
    TRY(pager_.Find(request_, stack_.back(), Access::kRead, task.reads[0].buffer));
    stack_.pop_back();
    return {};
  }

  // The look-up then runs at once, so no later circuit bootstrap can overtake it.
  [[gnu::noinline]] Outcome BindSelectors(Task& task) {
    TRY(AwaitSelectors());
    task.a = selectors_.fixed()->address();
    if (tree_) task.b = tree_.fixed()->address();
    return {};
  }

  // The column's buffer is about to be used again, so this does not wait in the scheduler.
  [[gnu::noinline]] Outcome Fetch(uint64_t column, const Task& task) {
    request_.Note(hal::Work::kDecode);
    request_.Note(hal::Work::kReachOperand, task.operands);
    ColumnStream& stream = sequencer_.Stream(column);
    TRY(stream.packs ? FetchFromPack(stream, *stream.packs, task.out) : stream.Next(task.out, sample_bytes_));
    ++request_.completion.instructions;
    return {};
  }

  [[gnu::noinline]] Outcome FetchFromPack(ColumnStream& stream, ColumnStream::Packs& packs, Address to) {
    hal::Operation operation{hal::Operation::Code::kFromPack, to, packs.present.fixed()->address()};
    operation.shape = needs_.compression;
    operation.scalar = packs.fetched++ % operation.shape.PackSamples();
    if (operation.scalar == 0) TRY(stream.Next(operation.a, operation.shape.PackBytes()));
    return request_.Operate(operation);
  }

  // Appends the pack of the waiting samples to the result.
  [[gnu::noinline]] Outcome Pack() {
    TRY(request_.scheduler.AwaitWriters(request_, unpacked_.fixed()));
    hal::Operation operation{hal::Operation::Code::kPack,
                             request_.result.Next(needs_.compression.PackBytes()),
                             unpacked_.fixed()->address()};
    operation.count = std::exchange(waiting_, 0);
    operation.shape = needs_.compression;
    operation.ksk = needs_.pack_key;
    return request_.Operate(operation);
  }

  Outcome AwaitSelectors() {
    selectors_in_flight_ = 0;
    return request_.scheduler.AwaitWriters(request_, selectors_.fixed());
  }

  Request& request_;
  Pager& pager_;
  const Program& program_;
  const Needs& needs_;
  const Shape& shape_;
  const uint64_t sample_bytes_ = shape_.SampleBytes();
  const Shared<Setting> setting_ = SettingOf(shape_, needs_.bkntt, needs_.ksk);
  const Shared<Setting> unpacking_ = SettingOf(needs_.compression, needs_.unpack_key, 0);
  Sequencer sequencer_{request_, program_};
  WorkingCopies registers_{request_, program_};
  std::vector<Region> stack_;  // In the paged area.
  Region selectors_, accumulator_;
  Region unpacked_;                   // The samples of the next pack.
  uint64_t waiting_ = 0;              // How many of those there are.
  Region tree_;                       // Holds a look-up's ring samples between the levels of its tree.
  uint32_t selectors_in_flight_ = 0;  // A bit for each that a task may have yet to write.
};

}  // namespace

Outcome RunTfhe(Request& request, const Program& program, const Columns& columns) {
  Needs needs;
  TRY(Validate(request, request.registers, program, columns, needs));
  Run run(request, program, needs);
  TRY(run.TakeMemory(columns));
  return run.Execute();
}

}  // namespace torusdrive::firmware
