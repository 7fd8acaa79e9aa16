// The firmware's main loop. It starts the next commands while the bootstraps of earlier ones are queued, and
// yet commands take effect one after another: they complete in order, and those behind a failed one are
// undone and start again.
#include <algorithm>
#include <iterator>
#include <list>
#include <map>

#include "systemc/firmware/commands.h"
#include "systemc/firmware/scheduler.h"

namespace torusdrive::firmware {
namespace {

class Pipeline final : public hal::Firmware, Scheduler::Listener {
 public:
  explicit Pipeline(hal::Processor& processor) : hardware_(processor) {}

  void Run() override {
    for (;;) {
      if (const auto failed = FirstFailed(); failed != requests_.end()) {
        Recover(failed);
      } else if (!StartNext()) {
        requests_.empty() ? hardware_.WaitForInterrupt() : scheduler_.Step();
      }
    }
  }

 private:
  using Requests = std::list<Request>;

  Requests::iterator FirstFailed() {
    return std::find_if(requests_.begin(), requests_.end(),
                        [](const Request& one) { return !one.failure.ok(); });
  }

  bool StartNext() {
    // A key is prepared when its command completes, and the next command's bootstraps would need it before.
    if (!requests_.empty() && !requests_.back().completed_keys.empty()) return false;
    const hal::Command command = hardware_.Read(hal::kNextCommand);
    if (!command.valid) return false;

    const Job* earlier = requests_.empty() ? nullptr : &requests_.back();
    Request& request = requests_.emplace_back(hardware_, scheduler_, command, pager_, hosts_[command.host]);
    request.earlier = earlier;
    starting_ = &request;
    request.Fail(Start(request));
    starting_ = nullptr;
    request.retries = request.earlier != nullptr && request.failure.status() == Status::kOutOfMemory;
    OnProgress();
    return true;
  }

  void OnProgress() override {
    NoticeAborts();
    while (!requests_.empty() && &requests_.front() != starting_) {
      Request& first = requests_.front();
      if (first.tasks > 0 || !first.failure.ok()) break;
      first.Fail(first.result.Deliver());
      if (!first.failure.ok()) break;
      first.registers.Commit();
      PrepareKeys(first);
      End(requests_.begin(), false);
    }
    // Those behind a failed command stop. Since they will start again, no host sees this status.
    for (auto later = FirstFailed(); later != requests_.end(); ++later)
      later->Fail(Outcome(Status::kInternalError));
  }

  // The first command looks for itself once its tasks have ended, since it may be too late to stop it.
  void NoticeAborts() {
    const uint32_t aborted = hardware_.Read(hal::kAborted);
    for (Request& request : requests_) {
      if ((aborted >> request.command.slot & 1) == 0) continue;
      // It need no longer wait to learn whether its own failure stands.
      if (request.earlier != nullptr) request.failure = {};
      if (request.earlier != nullptr || request.tasks > 0) request.Abort();
    }
    hardware_.Write(hal::kAbortsSeen, aborted);
  }

  // After the commit, when the key that it replaced has been freed. If this fails or is cancelled, the key is
  // still loaded, and its first bootstrap tries again.
  void PrepareKeys(Request& request) {
    if (!request.completed_keys.empty()) pager_.Trim();
    for (const RegisterName& name : request.completed_keys) {
      Register* key = nullptr;
      if (!request.registers.Find(name, key).ok()) continue;
      hal::Operation operation{hal::Operation::Code::kPrepareKey};
      operation.shape = ShapeOf(key->descriptor.key_set);
      operation.key_id = name.key_id;
      operation.bkntt = key->address();
      static_cast<void>(request.Operate(operation));
    }
  }

  void Recover(Requests::iterator failed) {
    if (std::any_of(failed, requests_.end(), [](const Request& one) { return one.tasks > 0; }))
      return scheduler_.Step();
    while (&requests_.back() != &*failed) Undo(std::prev(requests_.end()), true);

    // An earlier command may fail yet, and this one might then succeed. An aborted one has no reason to wait.
    const bool aborted = failed->failure.status() == Status::kAbortRequested;
    if (failed->earlier != nullptr && !aborted) return scheduler_.Step();
    Undo(failed, failed->retries && !aborted);
  }

  void Undo(Requests::iterator request, bool again) {
    request->registers.Undo();
    End(request, again);
  }

  void End(Requests::iterator request, bool again) {
    request->result.Clear();
    hal::Completion completion = request->completion;
    completion.slot = request->command.slot;
    completion.again = again;
    completion.status = request->failure.status();
    completion.registers = request->registers.size();
    if (!request->failure.ok()) SetText(completion.message, request->failure.sentence());

    if (const auto next = requests_.erase(request); next != requests_.end()) next->earlier = nullptr;
    if (requests_.empty()) pager_.Trim();
    pager_.Publish();
    hardware_.Write(hal::kCompletion, completion);
  }

  Hardware hardware_;
  Pager pager_{hardware_};
  std::map<HostId, RegisterTable> hosts_;
  Scheduler scheduler_{hardware_, *this};
  Requests requests_;  // Those under way, in order.
  const Request* starting_ = nullptr;
};

}  // namespace

}  // namespace torusdrive::firmware

std::unique_ptr<torusdrive::hal::Firmware> torusdrive::hal::Boot(Processor& processor) {
  return std::make_unique<firmware::Pipeline>(processor);
}
