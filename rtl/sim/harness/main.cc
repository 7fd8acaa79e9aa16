// A simulator's process: `simulator [WAVES FIRST CYCLES]`. It answers requests until its socket closes or the
// core breaks the contract.
#include <unistd.h>

#include <exception>
#include <optional>
#include <string>

#include "rtl/sim/harness/shell.h"

namespace torusdrive::rtl {
namespace {

constexpr uint64_t kEdgesPerAlarm = 128;

template <typename T>
bool Receive(std::vector<T>& items, size_t count) {
  items.resize(count);
  return ReceiveAll(kSimulatorSocket, items.data(), count * sizeof(T));
}

bool Send(const std::vector<uint64_t>& words) {
  return SendAll(kSimulatorSocket, words.data(), words.size() * sizeof(uint64_t));
}

bool ReceiveTraffic(const Request& request, const Pins& pins, Traffic& traffic) {
  if (!Receive(traffic.packets, request.packets)) return false;
  size_t data_beats = 0, operand_beats = 0;
  for (const PacketMessage& packet : traffic.packets) {
    data_beats += packet.data_beats;
    operand_beats += packet.operand_beats;
  }
  return Receive(traffic.data, data_beats * pins[kData].Words()) &&
         Receive(traffic.operands, operand_beats * pins[kOperand].Words());
}

void Serve(const Pins& pins) {
  uint64_t edges = 0;
  const auto evaluate = [&edges] {
    if (edges++ % kEdgesPerAlarm == 0) alarm(kStuckSeconds);
    EvaluateModel();
  };
  std::optional<Shell> shell;
  for (Request request{}; ReceiveAll(kSimulatorSocket, &request, sizeof request);) {
    Traffic traffic;
    if (!ReceiveTraffic(request, pins, traffic)) return;
    edges = 0;
    if (!shell) shell.emplace(pins, evaluate);
    const Response response = shell->Serve(request, traffic);
    alarm(0);
    if (!SendAll(kSimulatorSocket, &response, sizeof response) || !Send(traffic.finish_cycles) ||
        !Send(traffic.results)) {
      return;
    }
  }
}

}  // namespace
}  // namespace torusdrive::rtl

int main(int argc, char** argv) {
  using namespace torusdrive::rtl;
  try {
    Serve(argc == 4 ? OpenModel(argv[1], std::stoull(argv[2]), std::stoull(argv[3]))
                    : OpenModel(nullptr, 0, 0));
    CloseModel();
    return 0;
  } catch (const std::exception& error) {
    CloseModel();
    const Response response{std::strlen(error.what()), 0, 0, 0};
    SendAll(kSimulatorSocket, &response, sizeof response);
    SendAll(kSimulatorSocket, error.what(), response.error_bytes);
    return 1;
  }
}
