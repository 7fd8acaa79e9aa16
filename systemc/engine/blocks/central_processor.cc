#include "systemc/engine/blocks/central_processor.h"

#include <algorithm>
#include <cmath>
#include <new>

#include "systemc/engine/firmware/commands.h"
#include "systemc/engine/firmware/twin.h"
#include "systemc/engine/log.h"

namespace torusdrive::engine {
namespace {

using wire::Status;

// Turns whatever `work` throws into a status, and passes that and its sentence to `report`.
template <typename Work, typename Report>
Status Attempt(const Work& work, const Report& report) {
  const auto fail = [&](Status status, std::string_view sentence) {
    report(status, sentence);
    return status;
  };
  try {
    work();
    return Status::kSuccess;
  } catch (const sc_core::sc_unwind_exception&) {
    throw;  // SystemC is ending the thread.
  } catch (const Fault& fault) {
    return fail(fault.status(), fault.what());
  } catch (const std::bad_alloc&) {
    return fail(Status::kOutOfMemory, "The emulator's machine has run out of memory.");
  } catch (const std::exception& error) {
    LogCritical(error.what());
    return fail(Status::kInternalError, error.what());
  }
}

// All that `work` does to the host's registers happens, or none of it.
template <typename Work>
void Transact(Job& job, const Work& work) {
  job.ports.registers.Send(Begin{job.host});
  End end{true};
  try {
    work();
  } catch (...) {
    job.ports.registers.Send(End{false});
    throw;
  }
  job.ports.registers.Send(end);
  job.ledger.SetRegisters(job.host, end.registers);
}

// After the command, when the key that it replaced has been freed. If this fails or is cancelled, the key is
// still loaded, and its first bootstrap tries again.
void PrepareKeys(Job& job, const std::vector<RegisterName>& keys) {
  for (const RegisterName& name : keys) {
    Attempt([&] { Transact(job, [&] { PrepareKey(job, job.Find(name)); }); },
            [](Status status, std::string_view sentence) {
              if (status != Status::kAbortRequested) LogWarning(sentence);
            });
  }
}

}  // namespace

void CentralProcessor::Serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  auto* command = payload.get_extension<Command>();
  if (command == nullptr || (payload.get_data_ptr() == nullptr && payload.get_data_length() != 0)) {
    payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    return;
  }
  Job job{environment_, {command->host, command->cancelled, timeline_}, ports, &lookahead_};
  Request request{*command, payload.get_data_ptr(), payload.get_data_length()};

  try {
    // Makes the host's pages, so that nothing after the command's work needs memory.
    job.ledger.Add(job.host, {});
  } catch (const std::bad_alloc&) {
    command->status = Status::kOutOfMemory;
    command->cycles = 0;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return;
  }
  if (timeline_ != nullptr) timeline_->BeginCommand();
  job.tally.commands = 1;
  job.Charge(Firmware("take a command", false), job.board.command_cycles);
  ports.pager.Send(OpenAccount{job});
  lookahead_.Begin(*command);
  command->status = Attempt(
      [&] { Transact(job, [&] { Perform(job, request); }); },
      [&](Status status, std::string_view sentence) { job.ledger.RecordFault(job.host, status, sentence); });
  if (command->status == Status::kSuccess) PrepareKeys(job, request.completed_keys);
  lookahead_.End();
  ports.pager.Send(CloseAccount{});

  if (job.tally.programs > 0) job.tally.compute_cycles = job.tally.cycles;
  if (job.beyond_the_paper || !job.board.is_paper || job.tally.paging_cycles > 0) {
    job.tally.extrapolated_cycles = job.tally.compute_cycles;
  }
  if (timeline_ != nullptr) timeline_->EndCommand(request.name, job.now(), command->id, command->status);
  job.ledger.Add(job.host, job.tally);
  command->cycles = job.tally.cycles;
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  AdvanceTime(command->cycles, delay);
}

// At 1 ps, sc_time ends after 213 days of device time, and the kernel with it. So it stops halfway there,
// and the counters, which are the record, go on.
void CentralProcessor::AdvanceTime(Cycles cycles, sc_core::sc_time& delay) {
  const uint64_t last = sc_core::sc_max_time().value() / 2;
  const uint64_t left = last - std::min<uint64_t>(last, sc_core::sc_time_stamp().value());
  const long double seconds = static_cast<long double>(cycles) / environment_.board.clock_hz;
  const long double ticks =
      std::round(seconds / sc_core::sc_get_time_resolution().to_seconds()) + delay.value();
  delay = sc_core::SC_ZERO_TIME;
  wait(sc_core::sc_time::from_value(static_cast<uint64_t>(std::min<long double>(ticks, left))));
}

}  // namespace torusdrive::engine
