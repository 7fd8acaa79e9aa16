// A command that is under way, as all the firmware sees it.
#pragma once

#include "systemc/firmware/hardware.h"

namespace torusdrive::firmware {

class Scheduler;

struct Job {
  Job(Hardware& hardware, Scheduler& scheduler, const hal::Command& command)
      : hardware(hardware), scheduler(scheduler), command(command), label{command.slot, {}, 0} {}

  // Fails once the host has aborted the command, or one of its tasks has failed.
  Outcome Check() {
    if ((hardware.Read(hal::kAborted) >> command.slot & 1) != 0) Abort();
    return failure;
  }
  // Keeps the first failure.
  void Fail(const Outcome& outcome);
  // Fails with Abort Requested.
  void Abort();

  // These wait for the hardware. A transfer is of at most kMaxTransferBytes if one end is the SSD. With
  // `checksum`, its bytes extend that CRC-32.
  Outcome Move(hal::Transfer transfer, uint32_t* checksum = nullptr);
  Outcome Operate(const hal::Operation& operation, uint64_t* value = nullptr) {
    return hardware.Run(hal::kOperations, {0, label, operation}, value);
  }
  // Any number of bytes, in transfers of whole blocks.
  Outcome Copy(Address from, Address to, uint64_t bytes);

  void Note(hal::Work work, uint32_t count = 1) { hardware.Note(label, work, count); }

  Hardware& hardware;
  Scheduler& scheduler;
  const hal::Command command;
  hal::Label label;
  hal::Completion completion{};

  // The command that must complete just before this one, or null.
  const Job* earlier = nullptr;
  // The SSD's addresses from its first output to the end of its last.
  Address outputs_start = 0, outputs_end = 0;
  uint32_t tasks = 0;  // That the scheduler holds.
  Outcome failure;
};

}  // namespace torusdrive::firmware
