#include "systemc/firmware/prices.h"

#include <cstring>

#include "systemc/firmware/instructions.h"
#include "systemc/firmware/rings/microprograms.h"
#include "systemc/firmware/rings/validate.h"
#include "systemc/firmware/scheduler.h"

namespace torusdrive::firmware {
namespace {

// The address of every operand of a dry run.
constexpr Address kAnywhere = hal::At(hal::Space::kMainMemory);

// While it lives, the request's work is a dry run.
class Stopwatch {
 public:
  explicit Stopwatch(Request& request) : request_(request) { request.label.slot = hal::kDryRun; }
  ~Stopwatch() { request_.label.slot = request_.command.slot; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

  template <typename Work>
  Outcome Time(uint64_t& price, const Work& work) {
    TRY(request_.Check());
    const uint64_t start = request_.hardware.Read(hal::kStopwatch);
    TRY(work());
    price = request_.hardware.Read(hal::kStopwatch) - start;
    return {};
  }

  Outcome Time(uint64_t& price, hal::Work work) {
    return Time(price, [&] {
      request_.Note(work);
      return Outcome{};
    });
  }

 private:
  Request& request_;
};

static_assert(std::size(wire::kInstructions) <=
              wire::Prices{}.instructions.size() + wire::Prices{}.later_instructions.size());

Outcome CommonPrices(Request& request, Stopwatch& stopwatch, wire::Prices& prices) {
  // The superblock and a descriptor are each one block.
  TRY(stopwatch.Time(prices.descriptor_cycles, [&] {
    request.Note(hal::Work::kStartTransfer);  // Of the one that gives its checksum.
    return request.Move({hal::SsdBlock(0), hal::At(hal::Space::kLocal), wire::kBlockBytes});
  }));
  TRY(stopwatch.Time(prices.command_cycles, hal::Work::kTakeCommand));
  prices.command_cycles += prices.descriptor_cycles;
  uint64_t start = 0;
  TRY(stopwatch.Time(start, hal::Work::kStartTransfer));
  const auto& links = request.hardware.config.link_prices;
  prices.ssd_cycles = start + links[0];
  prices.ssd_bytes_per_second = links[1];
  prices.host_cycles = start + links[2];
  prices.host_bytes_per_second = links[3];
  prices.extrapolated = 1;
  TRY(stopwatch.Time(prices.check_cycles, hal::Work::kCheckInstruction));
  TRY(stopwatch.Time(prices.extent_cycles, hal::Work::kTakeExtent));
  if (request.command.namespace_has_metadata)
    prices.extent_cycles += start;  // The descriptor passes the FIFO.
  TRY(stopwatch.Time(prices.copy_cycles, hal::Work::kMakeCopy));
  TRY(stopwatch.Time(prices.run_cycles, hal::Work::kStartRun));
  prices.run_cycles += start;  // Of fetching the program.
  return {};
}

// What one more full batch adds to a stream of them.
Outcome TimeBatch(Request& request, Stopwatch& stopwatch, const Shared<Setting>& setting, uint64_t& price) {
  const auto time = [&](uint64_t& cycles, uint32_t batches) {
    return stopwatch.Time(cycles, [&]() -> Outcome {
      for (uint32_t i = 0; i < batches * request.hardware.board().batch; ++i)
        TRY(request.scheduler.Add(request, TaskOf({wire::FindInstruction(Op::kBootstrap), 0, {}}, setting)));
      return request.scheduler.AwaitAll(request);
    });
  };
  constexpr uint32_t kFilling = 4;  // The batches that fill every stage.
  uint64_t shorter = 0, longer = 0;
  TRY(time(shorter, kFilling));
  TRY(time(longer, 2 * kFilling));
  price = (longer - shorter) / kFilling;
  return {};
}

}  // namespace

Outcome PricesOf(Request& request, const wire::KeySet& key_set, wire::Prices& prices) {
  const Shape shape = ShapeOf(key_set);
  Stopwatch stopwatch(request);
  TRY(CommonPrices(request, stopwatch, prices));
  prices.extrapolated = (request.hardware.board().flags & wire::kFlagPaperBoard) == 0 || !IsThePapers(shape);

  const auto setting = Shared<Setting>::Make(shape);
  const auto time = [&](uint64_t& price, Op opcode, const Operands& operands) -> Outcome {
    if (!request.hardware.Lists(opcode)) return {};
    std::unique_ptr<Task> task = TaskOf({wire::FindInstruction(opcode), 0, operands}, setting);
    task->a = task->out = kAnywhere;
    return stopwatch.Time(price, [&] {
      hal::Operation packing{hal::Operation::Code::kPack, kAnywhere, kAnywhere, 0, 1};
      packing.shape = shape;
      if (opcode == Op::kPack) TRY(request.Operate(packing));
      TRY(request.scheduler.Add(request, std::move(task)));
      return request.scheduler.AwaitAll(request);
    });
  };
  for (const wire::InstructionKind& kind : wire::kInstructions) {
    const auto opcode = static_cast<size_t>(kind.opcode);
    const bool has_own_list = kind.opcode == Op::kCircuitBootstrap || kind.opcode == Op::kLookup;
    const bool needs_64_bits = kind.opcode == Op::kBlindRotate || kind.opcode == Op::kExtract;
    if (!kind.in_tfhe_programs || has_own_list || (needs_64_bits && !shape.IsWide())) continue;
    if ((kind.opcode == Op::kUnpack || kind.opcode == Op::kPack) && !shape.CanCompress()) continue;
    const size_t early = prices.instructions.size();
    TRY(time(opcode < early ? prices.instructions[opcode] : prices.later_instructions[opcode - early],
             kind.opcode, {}));
  }
  if (request.hardware.config.overlaps && request.hardware.Lists(Op::kBootstrap))
    TRY(TimeBatch(request, stopwatch, setting, prices.batch_cycles));
  if (!shape.HasCircuitBootstrap()) return {};
  for (size_t i = 0; i < prices.circuit_bootstrap.size(); ++i)
    TRY(time(prices.circuit_bootstrap[i], Op::kCircuitBootstrap, {0, 0, 0, i + 1}));
  for (size_t i = 0; i < prices.lookup.size(); ++i) TRY(time(prices.lookup[i], Op::kLookup, {0, 0, i + 1}));
  return {};
}

Outcome RingPricesOf(Request& request, const Program& program, std::vector<uint64_t>& prices) {
  REQUIRE(program.moduli > 0, Status::kBadProgram,
          "Ring Prices takes a ring program, but {} does not start with a ring.", program.name);
  RingNeeds needs;
  TRY(ValidateRings(request, request.registers, program, nullptr, needs));
  Stopwatch stopwatch(request);
  wire::Prices common{};
  TRY(CommonPrices(request, stopwatch, common));
  prices.resize(offsetof(wire::Prices, instructions) / sizeof(uint64_t));
  std::memcpy(prices.data(), &common, offsetof(wire::Prices, instructions));
  prices.insert(prices.end(), {common.check_cycles, common.extent_cycles, common.copy_cycles});
  prices.resize(kCommonPrices + program.instructions.size());

  Microprograms microprograms(request, needs.tower);
  TRY(microprograms.SetTower());
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    TRY(stopwatch.Time(prices[kCommonPrices + index], [&] {
      return microprograms.Execute(program.instructions[index], needs.steps[index], kAnywhere,
                                   {kAnywhere, kAnywhere, kAnywhere, kAnywhere});
    }));
  }
  return {};
}

}  // namespace torusdrive::firmware
