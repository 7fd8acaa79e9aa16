// The driver of the board's blocks. It is the only code that touches their registers.
#pragma once

#include <string_view>

#include "systemc/firmware/hal.h"
#include "systemc/firmware/outcome.h"

namespace torusdrive::firmware {

using hal::Address;

template <size_t N>
std::string_view TextOf(const std::array<char, N>& field) {
  size_t length = 0;
  while (length < N && field[length] != 0) ++length;
  return {field.data(), length};
}

class Hardware {
 public:
  explicit Hardware(hal::Processor& processor) : processor_(processor), config(Read(hal::kConfig)) {}

  template <typename T>
  T Read(hal::Register<T> from) {
    static_assert(sizeof(T) % sizeof(uint32_t) == 0);
    T value;
    processor_.Read(from.address, &value, sizeof(T));
    return value;
  }

  template <typename T>
  void Write(hal::Register<T> to, const T& value) {
    static_assert(sizeof(T) % sizeof(uint32_t) == 0);
    processor_.Write(to.address, &value, sizeof(T));
  }

  void WaitForInterrupt() {
    do processor_.Sleep();
    while (Read(hal::kInterrupts) == 0);
  }

  void Note(const hal::Label& label, hal::Work work, uint32_t count = 1) {
    Write(hal::kNote, {label, work, count});
  }

  // Of a descriptor that was just taken from the queue.
  template <typename Descriptor>
  Outcome OutcomeOf(const hal::Queue<Descriptor>& queue, const hal::Done& done) {
    return done.status == Status::kSuccess ? Outcome{} : ReadFault(done.status, queue.message);
  }

  // Submits a descriptor to an empty queue, and waits for its end.
  template <typename Descriptor>
  Outcome Run(const hal::Queue<Descriptor>& queue, const hal::Submission<Descriptor>& submission,
              uint64_t* value = nullptr) {
    Write(queue.submit, submission);
    for (;;) {
      WaitForInterrupt();
      const hal::Done done = Read(queue.done);
      if (!done.valid) continue;
      if (value != nullptr) *value = done.value;
      return OutcomeOf(queue, done);
    }
  }

  // Comes before anything whose size a host chooses is put on the heap. The margin is for all else. Most of
  // it is for the gaps that Memory::Trim may leave, since that cannot fail.
  Outcome ExpectHeap(uint64_t bytes, std::string_view purpose) {
    constexpr uint64_t kMargin = 128 << 10;
    REQUIRE(bytes < SIZE_MAX - kMargin && processor_.HeapHas(bytes + kMargin), Status::kOutOfMemory,
            "No room for {}: the central processor's memory has no {} bytes to spare.", purpose, bytes);
    return {};
  }

  const wire::Capabilities& board() const { return config.capabilities; }
  std::string_view BoardName() const { return TextOf(board().board); }

  bool Lists(wire::Instruction opcode) const {
    const auto number = static_cast<size_t>(opcode);
    return number / 8 < board().instructions.size() &&
           (board().instructions[number / 8] >> number % 8 & 1) != 0;
  }

 private:
  [[gnu::cold, gnu::noinline]] Outcome ReadFault(Status status, hal::Register<hal::Message> message) {
    return Fault(status, "{}", TextOf(Read(message)));
  }

  hal::Processor& processor_;

 public:
  const hal::Config config;
};

}  // namespace torusdrive::firmware
