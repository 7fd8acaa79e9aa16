#include "qemu-dev/faults/faulty_backend.h"

#include <stdexcept>

#include "qemu-dev/common/log.h"
#include "qemu-dev/faults/commands.h"

namespace torusdrive::faults {

FaultyBackend::FaultyBackend(nvme::Backend& backend, const std::vector<Fault>& faults, CutPower cut_power)
    : backend_(backend), cut_power_(std::move(cut_power)) {
  for (const Fault& fault : faults) {
    if (fault.lba && *fault.lba >= backend.Blocks()) {
      throw std::invalid_argument(fmt::format("--fault: lba={} is beyond the drive's last block, {}",
                                              *fault.lba, backend.Blocks() - 1));
    }
    armed_.push_back({fault});
  }
}

void FaultyBackend::SubmitOrdinary(const nvme::Command& command, ssd::Request request, uint32_t host_bytes,
                                   Done done) {
  const Verdict verdict = Judge(command.opcode, request.ranges, request.cancelled, done);
  if (verdict == Verdict::kDoNotRun) return;
  if (verdict == Verdict::kRunWithoutDurability) {
    request.durable = false;
    // A read of nothing keeps the Flush's place in the SSD's order.
    if (request.operation == ssd::Operation::kFlush) request.operation = ssd::Operation::kRead;
  }
  backend_.SubmitOrdinary(command, std::move(request), host_bytes, std::move(done));
}

void FaultyBackend::SubmitToEngine(const nvme::EngineRequest& request, Done done) {
  const Verdict verdict = Judge(request.command.opcode, BlocksOf(request), request.cancelled, done);
  if (verdict == Verdict::kDoNotRun) return;
  nvme::EngineRequest passed = request;
  if (verdict == Verdict::kRunWithoutDurability) passed.durable = false;
  backend_.SubmitToEngine(passed, std::move(done));
}

void FaultyBackend::Flush(Done done) {
  if (power_failing_) return Hang(nullptr, std::nullopt, std::move(done));
  backend_.Flush(std::move(done));
}

void FaultyBackend::Format(nvme::FormatRequest format, Done done) {
  backend_.Format(format, std::move(done));
}

// Every fault counts the command. If several strike it, the gravest wins.
const Fault* FaultyBackend::Strike(uint8_t opcode, const std::vector<ssd::BlockRange>& blocks) {
  const Fault* gravest = nullptr;
  for (auto& [fault, matches] : armed_) {
    if (!fault.Matches(opcode, blocks) || ++matches < fault.nth || matches - fault.nth >= fault.times)
      continue;
    if (gravest == nullptr || fault.kind > gravest->kind) gravest = &fault;
  }
  return gravest;
}

FaultyBackend::Verdict FaultyBackend::Judge(uint8_t opcode, const std::vector<ssd::BlockRange>& blocks,
                                            const std::atomic<bool>* cancelled, Done& done) {
  if (power_failing_) {
    Hang(cancelled, std::nullopt, std::move(done));
    return Verdict::kDoNotRun;
  }
  const Fault* const fault = Strike(opcode, blocks);
  if (fault == nullptr) return Verdict::kRun;
  const std::string command = Describe(opcode, blocks);
  if (fault->kind == Kind::kPowerCut) {
    power_failing_ = true;
    done = [this, fault, command](nvme::Completion) { cut_power_(*fault, "during the " + command); };
    return Verdict::kRunWithoutDurability;
  }
  if (fault->kind == Kind::kTimeout) {
    Log(Topic::kInjected,
        "injected timeout: the {} hangs until the host aborts it or resets the controller{}", command,
        fault->limit ? fmt::format(", or for {} s", fault->limit->count()) : "");
    Hang(cancelled, fault->limit, std::move(done));
  } else {
    Log(Topic::kInjected, "injected media error: the {} fails", command);
    const std::optional<uint64_t> first = blocks.empty() ? std::nullopt : std::optional(blocks[0].lba);
    done({static_cast<nvme::Status>(FindCommand(opcode)->media_error), 0, fault->lba ? fault->lba : first});
  }
  return Verdict::kDoNotRun;
}

void FaultyBackend::Hang(const std::atomic<bool>* cancelled, std::optional<std::chrono::seconds> limit,
                         Done done) {
  using Clock = WaitingRoom::Clock;
  stuck_.Add(cancelled, limit ? Clock::now() + *limit : Clock::time_point::max(),
             [done = std::move(done)](bool expired) {
               if (expired)
                 Log(Topic::kInjected,
                     "injected timeout: the host did not abort the command in time, so the drive has");
               done({nvme::Status::kAbortRequested});
             });
}

}  // namespace torusdrive::faults
