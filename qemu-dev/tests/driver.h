// A small NVMe host for the tests. Its numbers are typed from the NVMe specification, not taken from the
// drive.
#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

#include "qemu-dev/common/unique_fd.h"
#include "qemu-dev/nvme/command.h"

namespace torusdrive::test {

using Bytes = std::vector<uint8_t>;
using nvme::Command;

constexpr uint64_t kCc = 0x14, kCsts = 0x1C, kAqa = 0x24, kAsq = 0x28, kAcq = 0x30, kDoorbells = 0x1000;
constexpr uint32_t kEnable = 0x460001;
constexpr uint32_t kReady = 1, kFatal = 2;
constexpr uint16_t kDoNotRetry = 0x4000;
constexpr uint32_t kFua = 1U << 30;
constexpr uint64_t kUnmapped = 0xDEAD00000000;

Bytes RandomBytes(size_t count, uint32_t seed);

// The host's RAM: a shared memory file, at a DMA address above 4 GiB.
class Ram {
 public:
  static constexpr uint64_t kBase = 0x100000000;
  static constexpr size_t kBytes = size_t{32} << 20;

  Ram();
  Ram(const Ram&) = delete;
  Ram& operator=(const Ram&) = delete;
  ~Ram();

  int fd() const { return file_.get(); }
  uint8_t* At(uint64_t address) const { return mapping_ + (address - kBase); }
  uint64_t Allocate(size_t bytes);  // Whole pages, never freed.
  uint64_t Put(const Bytes& data);
  Bytes Get(uint64_t address, size_t bytes) const { return {At(address), At(address) + bytes}; }
  template <typename T>
  T As(uint64_t address) const {
    T value;
    std::memcpy(&value, At(address), sizeof(T));
    return value;
  }
  // Loses all from `address` up.
  void Truncate(uint64_t address) const;

 private:
  UniqueFd file_;
  uint8_t* mapping_;
  uint64_t next_ = kBase;
};

// The way to a drive's BAR 0.
class Port {
 public:
  virtual ~Port() = default;
  virtual uint32_t Read(uint64_t offset) = 0;
  virtual void Write(uint64_t offset, uint32_t value) = 0;
  // Gives the drive some time. False if waiting longer is of no use.
  virtual bool Yield() = 0;
};

struct Reply {
  uint16_t id;
  uint16_t status;  // With Do Not Retry.
  uint64_t result;
  uint16_t queue;
  uint16_t queue_head;
};

class Driver {
 public:
  Driver(Port& port, Ram& ram) : port_(port), ram_(ram) {}

  // Resets and enables the controller, and returns CSTS.
  uint32_t Enable(uint32_t admin_entries = 32);
  // Both queues of a pair, with the interrupt vector `queue`.
  void CreateQueues(uint16_t queue, uint32_t submissions = 128, uint32_t completions = 128);

  uint16_t Submit(uint16_t queue, Command command);  // Returns the id that it gave the command.
  std::optional<Reply> Poll(uint16_t queue);
  Reply Wait(uint16_t queue);  // Throws if nothing comes.
  Reply Run(uint16_t queue, const Command& command);

  // Points the command at a contiguous buffer.
  Command WithData(Command command, uint64_t address, size_t bytes);

  // These run on queue 1, and throw on failure.
  void WriteBlocks(uint64_t lba, const Bytes& data, uint32_t cdw13 = 0);
  Bytes ReadBlocks(uint64_t lba, uint32_t blocks, uint32_t cdw13 = 0);

  // Runs an admin command that returns a T, and throws on failure.
  template <typename T>
  T Fetch(const Command& command) {
    const uint64_t buffer = ram_.Allocate(sizeof(T));
    RunOrThrow(0, WithData(command, buffer, sizeof(T)));
    return ram_.As<T>(buffer);
  }
  template <typename T>
  T LogPage(uint8_t id);

 private:
  struct Pair {
    uint64_t submissions, completions;
    uint32_t submission_entries, completion_entries;
    uint32_t tail = 0, head = 0;
    bool phase = true;
  };

  Pair& NewPair(uint16_t queue, uint32_t submissions, uint32_t completions);
  void RunOrThrow(uint16_t queue, const Command& command);

  Port& port_;
  Ram& ram_;
  std::map<uint16_t, Pair> pairs_;
  uint16_t next_id_ = 1;
};

Command Admin(uint8_t opcode, uint32_t cdw10 = 0, uint32_t cdw11 = 0, uint64_t prp1 = 0, uint32_t nsid = 0);
Command Io(uint8_t opcode, uint32_t cdw10 = 0, uint64_t prp1 = 0);
Command BlockIo(uint8_t opcode, uint64_t lba, uint32_t blocks, uint64_t prp1 = 0, uint32_t cdw13 = 0);
Command GetLog(uint8_t id, uint32_t bytes, uint64_t offset = 0, uint64_t prp1 = 0);
inline Command Abort(uint16_t queue, uint16_t id) { return Admin(0x08, id << 16 | queue); }

template <typename T>
T Driver::LogPage(uint8_t id) {
  return Fetch<T>(GetLog(id, sizeof(T)));
}

}  // namespace torusdrive::test
