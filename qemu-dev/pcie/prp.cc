#include "qemu-dev/pcie/prp.h"

#include <algorithm>
#include <array>
#include <vector>

#include "qemu-dev/common/log.h"

namespace torusdrive::pcie {
namespace {

using nvme::Command;
using nvme::kPageBytes;
using nvme::Status;

constexpr size_t kEntryBytes = sizeof(uint64_t);

Status Misaligned(const Command& command, const char* what, uint64_t address, size_t alignment) {
  Log(Topic::kHostFault, "bad PRP in command {} (opcode {:02X}h): {} {:#x} is not a multiple of {}",
      command.id, command.opcode, what, address, alignment);
  return Status::kInvalidPrpOffset;
}

Status Unreachable(const Command& command, const char* pointer, const char* what, uint64_t address,
                   DmaError error) {
  Log(Topic::kHostFault, "bad {} in command {} (opcode {:02X}h): the {} at {:#x} {}", pointer, command.id,
      command.opcode, what, address, Describe(error));
  return Status::kDataTransferError;
}

// The pieces of guest memory that hold a command's data. Neighbouring pages merge into one piece.
class Segments {
 public:
  struct Segment {
    uint64_t address;
    size_t bytes;
  };

  Segments(const GuestMemory& memory, const Command& command, size_t bytes)
      : memory_(memory), command_(command), left_(bytes) {}

  // Calls `move(address, offset in the data, bytes)` for each piece, but only if all entries are well formed.
  template <typename Move>
  Status ForEach(Move move) {
    if (const Status status = Gather(); Failed(status)) return status;
    size_t offset = 0;
    for (const Segment& segment : segments_) {
      const DmaError error = move(segment.address, offset, segment.bytes);
      if (error != DmaError::kNone) return Unreachable(command_, "PRP", "data", segment.address, error);
      offset += segment.bytes;
    }
    return Status::kSuccess;
  }

 private:
  Status Gather() {
    if (command_.uses_sgl()) {
      Log(Topic::kHostFault, "command {} (opcode {:02X}h) has an SGL, and the drive takes only PRPs",
          command_.id, command_.opcode);
      return Status::kInvalidField;
    }
    if (command_.prp1 % 4 != 0) return Misaligned(command_, "PRP1", command_.prp1, 4);
    Append(command_.prp1);
    if (left_ == 0) return Status::kSuccess;
    if (left_ <= kPageBytes) return AppendPage("PRP2", command_.prp2);
    if (command_.prp2 % kEntryBytes != 0) return Misaligned(command_, "the list", command_.prp2, kEntryBytes);
    return GatherList(command_.prp2);
  }

  // Each list after the first starts a page, and so gives data: a chain that loops still ends.
  Status GatherList(uint64_t list) {
    std::array<uint64_t, kPageBytes / kEntryBytes> entries;
    while (true) {
      const size_t room = (kPageBytes - list % kPageBytes) / kEntryBytes;
      const size_t pages = (left_ + kPageBytes - 1) / kPageBytes;
      const bool chained = pages > room;
      const DmaError error = memory_.Read(list, entries.data(), std::min(room, pages) * kEntryBytes);
      if (error != DmaError::kNone) return Unreachable(command_, "PRP", "list", list, error);
      for (size_t i = 0; i < (chained ? room - 1 : pages); ++i) {
        if (const Status status = AppendPage("the list entry", entries[i]); Failed(status)) return status;
      }
      if (!chained) return Status::kSuccess;
      list = entries[room - 1];
      if (list % kPageBytes != 0) return Misaligned(command_, "the next list", list, kPageBytes);
    }
  }

  Status AppendPage(const char* what, uint64_t address) {
    if (address % kPageBytes != 0) return Misaligned(command_, what, address, kPageBytes);
    Append(address);
    return Status::kSuccess;
  }

  void Append(uint64_t address) {
    const size_t bytes = std::min<size_t>(left_, kPageBytes - address % kPageBytes);
    left_ -= bytes;
    if (!segments_.empty() && segments_.back().address + segments_.back().bytes == address) {
      segments_.back().bytes += bytes;
    } else {
      segments_.push_back({address, bytes});
    }
  }

  const GuestMemory& memory_;
  const Command& command_;
  size_t left_;
  std::vector<Segment> segments_;
};

// Calls `move` if the metadata pointer is well formed.
template <typename Move>
Status WithMetadata(const Command& command, Move move) {
  // Address 0 is legal, but a host that sends it has forgotten the buffer, and would lose that memory.
  if (command.metadata == 0 || command.metadata % 4 != 0) {
    Log(Topic::kHostFault,
        "command {} (opcode {:02X}h) needs a dword-aligned metadata buffer, but its pointer is {:#x}",
        command.id, command.opcode, command.metadata);
    return Status::kInvalidField;
  }
  const DmaError error = move();
  return error == DmaError::kNone ? Status::kSuccess
                                  : Unreachable(command, "MPTR", "metadata", command.metadata, error);
}

}  // namespace

Status ReadPrps(const GuestMemory& memory, const Command& command, uint8_t* data, size_t bytes) {
  return Segments(memory, command, bytes).ForEach([&](uint64_t address, size_t offset, size_t length) {
    return memory.Read(address, data + offset, length);
  });
}

Status WritePrps(const GuestMemory& memory, const Command& command, const uint8_t* data, size_t bytes) {
  return Segments(memory, command, bytes).ForEach([&](uint64_t address, size_t offset, size_t length) {
    return memory.Write(address, data + offset, length);
  });
}

Status CheckWritablePrps(const GuestMemory& memory, const Command& command, size_t bytes) {
  return Segments(memory, command, bytes).ForEach([&](uint64_t address, size_t /*offset*/, size_t length) {
    return memory.CheckWrite(address, length);
  });
}

Status ReadMetadata(const GuestMemory& memory, const Command& command, uint8_t* data, size_t bytes) {
  return WithMetadata(command, [&] { return memory.Read(command.metadata, data, bytes); });
}

Status WriteMetadata(const GuestMemory& memory, const Command& command, const uint8_t* data, size_t bytes) {
  return WithMetadata(command, [&] { return memory.Write(command.metadata, data, bytes); });
}

Status CheckWritableMetadata(const GuestMemory& memory, const Command& command, size_t bytes) {
  return WithMetadata(command, [&] { return memory.CheckWrite(command.metadata, bytes); });
}

}  // namespace torusdrive::pcie
