#include "systemc/engine/firmware/prices.h"

#include "systemc/engine/firmware/machine.h"
#include "systemc/engine/firmware/store.h"
#include "systemc/engine/key_set.h"

namespace torusdrive::engine {

wire::Prices PricesOf(const Job& job, const wire::KeySet& key_set) {
  using Op = wire::Instruction;
  const Board& board = job.board;
  Job rehearsal = job.Scratch();
  rehearsal.time_only = true;
  Machine machine(rehearsal, key_set, nullptr);
  const auto cost = [&](const auto& work) {
    job.CheckCancelled();
    const Cycles start = rehearsal.now();
    work();
    return rehearsal.now() - start;
  };
  const auto price = [&](Op opcode, const Operands& operands) -> Cycles {
    if (!board.Lists(opcode)) return 0;
    return cost([&] { machine.Execute({FindInstruction(opcode), operands}); });
  };

  wire::Prices prices{};
  // The superblock and a descriptor are each one block.
  prices.descriptor_cycles = cost([&] { const Store store(rehearsal, false); });
  prices.command_cycles = board.command_cycles + prices.descriptor_cycles;
  prices.run_cycles = cost([&] { rehearsal.StartRun(); });
  prices.ssd_cycles = board.LatencyCycles(board.ssd, board.main_memory);
  prices.ssd_bytes_per_second = board.TransferRate(board.ssd, board.main_memory);
  prices.host_cycles = board.LatencyCycles(board.host, board.main_memory);
  prices.host_bytes_per_second = board.TransferRate(board.host, board.main_memory);
  prices.extrapolated = !board.is_paper || !IsThePapers(machine.parameters);
  for (size_t opcode = 0; opcode < static_cast<size_t>(Op::kCircuitBootstrap); ++opcode) {
    prices.instructions[opcode] = price(static_cast<Op>(opcode), {});
  }
  if (!machine.parameters.HasCircuitBootstrap()) return prices;
  for (size_t i = 0; i < prices.circuit_bootstrap.size(); ++i) {
    prices.circuit_bootstrap[i] = price(Op::kCircuitBootstrap, {0, 0, 0, i + 1});
  }
  for (size_t i = 0; i < prices.lookup.size(); ++i) prices.lookup[i] = price(Op::kLookup, {0, 0, i + 1});
  return prices;
}

}  // namespace torusdrive::engine
