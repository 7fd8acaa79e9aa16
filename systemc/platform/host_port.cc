#include "systemc/platform/host_port.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace torusdrive::engine {
namespace {

// For the trace.
const char* NameOf(wire::Opcode opcode) {
  switch (opcode) {
    case wire::Opcode::kWrite:
      return "Intercepted Write";
    case wire::Opcode::kRead:
      return "Intercepted Read";
    case wire::Opcode::kRelease:
      return "Release";
    case wire::Opcode::kLoad:
      return "Load";
    case wire::Opcode::kExecute:
      return "Execute";
    case wire::Opcode::kExecuteRead:
      return "Execute Read";
    case wire::Opcode::kQuery:
      return "Query";
    case wire::Opcode::kPrices:
      return "Prices";
    case wire::Opcode::kRingPrices:
      return "Ring Prices";
    case wire::Opcode::kWriteCached:
    case wire::Opcode::kFindCached:
      break;  // The bridge serves these, if anything does.
  }
  return "Unknown command";
}

uint64_t MetadataBytes(const Command& command) {
  return command.metadata == nullptr ? 0 : uint64_t{command.bytes} / wire::kBlockBytes * wire::kMetadataBytes;
}

}  // namespace

HostPort::HostPort(const sc_core::sc_module_name& name, const Board& board, const hal::Config& config,
                   Monitor& monitor, Ledger& ledger, OrdinaryIo& ordinary_io)
    : sc_module(name),
      data("data", board, board.host, [this](uint64_t offset) { return Locate(offset); }),
      board_(board),
      usable_slots_(config.slots),
      monitor_(monitor),
      ledger_(ledger),
      ordinary_io_(ordinary_io) {
  registers.OnRead(hal::kConfig, [&config] { return config; });
  registers.OnRead(hal::kNextCommand, [this] { return Fetch(); });
  registers.OnRead(hal::kAborted, [this] {
    Poll();
    return AbortedSlots();
  });
  registers.OnWrite(hal::kAbortsSeen, [this](uint32_t slots) { reported_ = slots; });
  registers.OnWrite(hal::kCompletion, [this](const hal::Completion& completion) { Complete(completion); });
  registers.OnWrite(hal::kUsage, [this](const hal::Usage& usage) {
    ledger_.SetUsage(usage.host, usage.memory_bytes, usage.swap_bytes);
  });
}

void HostPort::Poll() {
  while (Command* command = commands->Fetch()) waiting_.push_back(command);
  ordinary_io_.Poll();
  if (Idle()) return;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    Command& command = **next;
    if (!command.IsCancelled()) {
      ++next;
      continue;
    }
    next = waiting_.erase(next);
    command.status = wire::Status::kAbortRequested;
    commands->Complete(command);
  }
}

void HostPort::AwaitCommand() {
  if (!Idle()) throw std::logic_error("the firmware waits for an interrupt, but no block has work");
  if (waiting_.empty()) commands->Await();
}

hal::Command HostPort::Fetch() {
  Poll();
  const auto slot = static_cast<uint8_t>(std::find(slots_.begin(), slots_.end(), nullptr) - slots_.begin());
  if (waiting_.empty() || slot >= usable_slots_) return {};
  if (Idle()) ordinary_io_.Begin();
  const Command& command = *(slots_.at(slot) = waiting_.front());
  waiting_.pop_front();
  monitor_.Open(slot, NameOf(command.opcode), command.id);

  hal::Command fetched =
      hal::CommandOf(command, command.host, command.bytes, command.namespace_has_metadata, command.metadata);
  fetched.slot = slot;
  return fetched;
}

void HostPort::Complete(const hal::Completion& completion) {
  wire::Counters tally =
      monitor_.Close(completion.slot, completion.again ? std::nullopt : std::optional(completion.status));
  tally.commands = completion.again ? 0 : 1;
  tally.programs = completion.programs;
  tally.instructions = completion.instructions;
  tally.page_ins = completion.page_ins;
  tally.page_outs = completion.page_outs;
  if (tally.programs > 0) tally.compute_cycles = tally.cycles;
  if (completion.beyond_the_paper || !board_.is_paper || tally.paging_cycles > 0)
    tally.extrapolated_cycles = tally.compute_cycles;

  Command& command = *std::exchange(slots_.at(completion.slot), nullptr);
  reported_ &= ~(1U << completion.slot);
  ledger_.Add(command.host, tally);
  ledger_.SetRegisters(command.host, completion.registers);
  command.cycles += tally.cycles;
  if (completion.again) return waiting_.push_front(&command);

  if (completion.stored_result) ledger_.RecordResult(command.host, completion.result_checksum);
  if (completion.status != wire::Status::kSuccess)
    ledger_.RecordFault(command.host, completion.status, completion.message.data());
  // First, so that the I/O of a host which has seen the completion cannot meet this command.
  if (Idle()) ordinary_io_.End();
  command.status = completion.status;
  commands->Complete(command);
}

uint32_t HostPort::AbortedSlots() const {
  uint32_t mask = 0;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot] != nullptr && slots_[slot]->IsCancelled()) mask |= 1U << slot;
  }
  return mask;
}

Memory::Bytes HostPort::Locate(uint64_t offset) const {
  const uint64_t window = offset / hal::kWindowBytes, within = offset % hal::kWindowBytes;
  const Command* command = window / 2 < slots_.size() ? slots_[window / 2] : nullptr;
  if (command == nullptr) return {};
  if (window % 2 == 0) return Memory::Within(command->data, command->bytes, within);
  return Memory::Within(command->metadata, MetadataBytes(*command), within);
}

bool HostPort::Idle() const {
  return std::all_of(slots_.begin(), slots_.end(), [](const Command* command) { return command == nullptr; });
}

}  // namespace torusdrive::engine
