// Gives the engine's firmware the registers of hal.h on the card. It takes one command at a time. Bootstraps
// run beside the firmware, and any other descriptor is run as it is submitted. Each cycle counts toward what
// the firmware then does or waits for.
#include <utility>

#include "systemc/firmware/card/driver.h"
#include "systemc/firmware/card/units.h"

namespace torusdrive::card {
namespace {

using C = wire::Counters;

// The value of a register, where the firmware has it.
template <typename T>
T& As(const hal::Register<T>& /*which*/, const void* value) {
  return *static_cast<T*>(const_cast<void*>(value));
}

// Read and Write are inlined, so that each access keeps only its own case. The instruction cache is small, so
// the rare cases stay out of line.
class Engine final : public hal::Processor {
 public:
  [[gnu::always_inline]] void Read(uint32_t address, void* value, size_t /*bytes*/) override {
    switch (address) {
      case hal::kInterrupts.address:
        As(hal::kInterrupts, value) = 1;
        return;
      case hal::kAborted.address:
        As(hal::kAborted, value) = driver_.IsAborted() ? 1 : 0;
        return;
      case hal::kNextCommand.address:
        return Fetch(As(hal::kNextCommand, value));
      case hal::kConfig.address:
        As(hal::kConfig, value) = TheProfile().config;
        As(hal::kConfig, value).namespace_blocks = driver_.namespace_blocks();
        return;
      case hal::kRefusal.address:
        return Tell(refusal_, As(hal::kRefusal, value));
      case hal::kTransfers.done.address:
      case hal::kOperations.done.address:
        As(hal::kTransfers.done, value) = std::exchange(done_, {});
        return;
      case hal::kBootstraps.done.address:
        As(hal::kBootstraps.done, value) = units_.Take(report_.tally);
        return;
      case hal::kBootstraps.message.address:
        return Tell(BusError().sentence, As(hal::kBootstraps.message, value));
      default:
        return Tell(sentence_, As(hal::kTransfers.message, value));
    }
  }

  [[gnu::always_inline]] void Write(uint32_t address, const void* value, size_t /*bytes*/) override {
    switch (address) {
      case hal::kNote.address:
        return Note(As(hal::kNote, value));
      case hal::kTransfers.submit.address:
        return Serve(As(hal::kTransfers.submit, value));
      case hal::kOperations.submit.address:
        return Serve(As(hal::kOperations.submit, value));
      case hal::kBootstraps.submit.address:
        return units_.Queue(As(hal::kBootstraps.submit, value).tag,
                            As(hal::kBootstraps.submit, value).descriptor);
      case hal::kWithdraw.address:
        return units_.Cancel(wire::Status::kAbortRequested);
      case hal::kCommit.address:
        return Commit(As(hal::kCommit, value));
      case hal::kUsage.address:
        if (As(hal::kUsage, value).host == host_)
          report_.tally.memory_used = As(hal::kUsage, value).memory_bytes;
        return;
      case hal::kCompletion.address:
        return Complete(As(hal::kCompletion, value));
      default:
        return;  // Nothing is kept of a key or a discarded range.
    }
  }

  void Sleep() override {
    if (done_.valid) return;
    if (!units_.holds_bootstraps()) return driver_.AwaitCommand();
    if (!driver_.IsAborted()) AwaitBootstraps();
  }

  bool HeapHas(size_t bytes) override { return card::HeapHas(bytes); }

 private:
  [[gnu::noinline]] static void Tell(const Text& text, hal::Message& message) {
    message[text.view().copy(message.data(), message.size() - 1)] = 0;
  }

  // Gives the cycles since the last call to the command, and to one of its counters.
  void Lap(uint64_t C::*activity) {
    const uint32_t now = At(Register::kCycles), cycles = now - std::exchange(lap_start_, now);
    report_.tally.cycles += cycles;
    report_.tally.*activity += cycles;
  }

  [[gnu::noinline]] void Fetch(hal::Command& command) {
    command.valid = false;
    if (busy_) return;
    lap_start_ = At(Register::kCycles);
    command.valid = busy_ = driver_.FetchCommand(command);
    if (!busy_) return;
    host_ = command.host;
    report_.tally = {};
  }

  [[gnu::noinline]] void Complete(const hal::Completion& completion) {
    C& tally = report_.tally;
    report_.completion = completion;
    Lap(&C::firmware_cycles);
    tally.commands = 1;
    tally.programs = completion.programs;
    tally.instructions = completion.instructions;
    tally.registers = completion.registers;
    if (tally.programs > 0) tally.compute_cycles = tally.cycles;
    driver_.Complete(report_);
    busy_ = false;
  }

  [[gnu::noinline]] void Commit(const hal::Range& range) {
    const uint64_t offset = range.address % hal::kSpaceBytes;
    const bool fits = offset >= kLargeArenaBytes || offset + range.bytes <= kSmallArenaBytes;
    refusal_ = fits ? Text()
                    : Text("the card has {} bytes for all that is smaller than {}", kSmallArenaBytes,
                           hal::kLargeBytes);
  }

  void Note(const hal::Note& note) {
    if (note.work != hal::Work::kStartRun) return;
    Lap(&C::firmware_cycles);
    run_start_ = report_.tally.cycles;
  }

  template <typename Descriptor>
  [[gnu::hot, gnu::noinline]] void Serve(const hal::Submission<Descriptor>& submission) {
    uint32_t checksum = 0;
    Lap(&C::firmware_cycles);
    Ending ending = Perform(submission.descriptor, checksum);
    if (submission.label.instruction != 0) EndInstruction();
    done_ = {true, submission.tag, ending.status, checksum};
    if (!ending.ok()) sentence_ = std::move(ending.sentence);
  }

  Ending Perform(const hal::Transfer& transfer, uint32_t& checksum) {
    Ending ending = driver_.Transfer(transfer, checksum);
    Lap(&C::transfer_cycles);
    return ending;
  }

  Ending Perform(const hal::Operation& operation, uint32_t& /*checksum*/) {
    if (operation.code != hal::Operation::Code::kLinear) return {};
    Ending ending = units_.RunLinear(operation);
    Lap(&C::sample_cycles);
    return ending;
  }

  // While the core is idle, the wait counts as the key switch's.
  [[gnu::noinline]] void AwaitBootstraps() {
    C& tally = report_.tally;
    Lap(&C::firmware_cycles);
    const uint32_t before = At(Register::kSteppingCycles);
    units_.Await();
    const uint32_t stepping = At(Register::kSteppingCycles) - before;
    Lap(&C::key_switch_cycles);
    tally.key_switch_cycles -= stepping;
    tally.cmux_cycles += stepping;
    EndInstruction();
  }

  void EndInstruction() { report_.tally.instruction_cycles = report_.tally.cycles - run_start_; }

  Driver driver_;
  Report report_{};
  Units units_;
  hal::Done done_{};  // Of a transfer or a short operation.
  Text sentence_;     // Of the last of those that failed.
  Text refusal_;
  HostId host_ = 0;
  bool busy_ = false;
  uint32_t lap_start_ = 0;
  uint64_t run_start_ = 0;
};

}  // namespace
}  // namespace torusdrive::card

int main() {
  torusdrive::card::Engine engine;
  torusdrive::hal::Boot(engine)->Run();
}
