#include "systemc/platform/microcode.h"

#include <algorithm>
#include <vector>

#include "systemc/platform/card_units.h"
#include "systemc/platform/cores/core.h"

namespace torusdrive::engine {
namespace {

using C = wire::Counters;
using Code = hal::Operation::Code;
using Op = rtl::CoreOperation;

constexpr Address kFirmware = hal::At(hal::Space::kLocal);
constexpr Address kMainMemory = hal::At(hal::Space::kMainMemory);
constexpr Address kCache = hal::At(hal::Space::kCache);

// An operation of a vector unit. Those of the paper's Table 1 have their names from there.
struct Vector {
  const char* name;
  uint64_t C::*counter;
  VectorUnit unit;
};

constexpr Vector kMulMod64{"MULMOD64", &C::multiply_cycles, VectorUnit::kMulMod64};
constexpr Vector kAddMod64{"ADDMOD64", &C::multiply_cycles, VectorUnit::kAddMod64};
constexpr Vector kKeySwitch{"KEY_SWITCH", &C::key_switch_cycles, VectorUnit::kKeySwitch};
constexpr Vector kPrivateKeySwitch{"PRV_KEY_SWITCH", &C::key_switch_cycles, VectorUnit::kKeySwitch};
constexpr Vector kDecomp{"DECOMP", &C::decompose_cycles, VectorUnit::kDecomp};
constexpr Vector kAdd32Acc{"ADD32_ACC", &C::accumulator_cycles, VectorUnit::kAdd32};
constexpr Vector kSub32Acc{"SUB32_ACC", &C::accumulator_cycles, VectorUnit::kAdd32};
constexpr Vector kAdd32Vr{"ADD32_VR", &C::sample_cycles, VectorUnit::kAdd32};
constexpr Vector kSub32Vr{"SUB32_VR", &C::sample_cycles, VectorUnit::kAdd32};
constexpr Vector kIntMult32{"INT_MULT32", &C::sample_cycles, VectorUnit::kIntMult32};
constexpr Vector kRingRot{"RING_ROT", &C::accumulator_cycles, VectorUnit::kRotate};
constexpr Vector kSampleExt{"SAMPLE_EXT", &C::accumulator_cycles, VectorUnit::kRotate};
constexpr Vector kToFhewRing{"TO_FHEW_RING", &C::accumulator_cycles, VectorUnit::kIntMult32};
constexpr Vector kFromFhewRing{"FROM_FHEW_RING", &C::accumulator_cycles, VectorUnit::kIntMult32};
constexpr Vector kLift{"LIFT", &C::decompose_cycles, VectorUnit::kMulMod64};
constexpr Vector kPermute{"PERMUTE", &C::sample_cycles, VectorUnit::kRotate};

constexpr Activity OnCore(const char* name, uint64_t C::*counter) {
  return {name, Track::kNttCore, counter, false};
}

// In the order of Op.
constexpr Activity kCoreActivities[] = {
    OnCore("NTT", &C::ntt_cycles),          OnCore("INTT", &C::ntt_cycles),
    OnCore("RingMul", &C::multiply_cycles), OnCore("RingAdd", &C::multiply_cycles),
    OnCore("RingSub", &C::multiply_cycles), OnCore("RingRound", &C::multiply_cycles),
};

class Microcode {
 public:
  Microcode(const Shape& shape, const Board& board, Calibration& calibration, DataMovers& movers,
            Meter& meter)
      : shape_(shape), board_(board), calibration_(calibration), movers_(movers), meter_(meter) {}

  void Linear(uint8_t steps) {
    const uint64_t words = shape_.RegisterWords();
    if ((steps & hal::kZero) == 0) Load(shape_.SampleBytes());
    if ((steps & (hal::kZero | hal::kScale)) != 0) Start(kIntMult32, words);
    if ((steps & (hal::kAdd | hal::kSubtract)) != 0) {
      Load(shape_.SampleBytes());
      Start((steps & hal::kAdd) != 0 ? kAdd32Vr : kSub32Vr, words);
    }
    if ((steps & hal::kAddToBody) != 0) {
      // The central processor writes the word beside the body, and the adder takes it from there.
      movers_.Carry(meter_, kFirmware, kCache, shape_.WordBytes());
      Start(kAdd32Vr, 1);
    }
    Store(shape_.SampleBytes());
  }

  void Bootstrap(bool from_pack) {
    BlindRotation(from_pack);
    Start(kSampleExt, shape_.ExtractedWords());
    if (!shape_.IsWide()) SwitchKey(wire::kKskId);
    Store(shape_.SampleBytes());
  }

  void BlindRotate() {
    BlindRotation();
    Store(shape_.RingBytes());
  }

  void Extract() {
    Load(shape_.RingBytes());
    Start(kSampleExt, shape_.ExtractedWords());
    Store(shape_.SampleBytes());
  }

  // The rotator widens the stored words as it extracts.
  void FromPack() {
    Load(shape_.PackBytes());
    Start(kSampleExt, shape_.ExtractedWords());
    Store(shape_.SampleBytes());
  }

  void Pack(uint64_t samples) {
    Repeat(samples, [&] {
      Load(shape_.SampleBytes());
      SwitchKey(wire::kPackKskId);
      Continue(kRingRot, shape_.PackWords());
      Continue(kAdd32Acc, shape_.PackWords());
    });
    Start(kIntMult32, shape_.PackWords());  // It rounds the words.
    Store(shape_.PackBytes());
  }

  // A private key switch writes its level of a selector to main memory as it goes.
  void CircuitBootstrap(uint64_t selectors) {
    BlindRotation();
    Repeat(selectors * shape_.circuit_levels, [&] {
      Start(kSampleExt, shape_.ExtractedWords());
      SwitchKey(wire::kPrvKskNttId);
    });
  }

  // The ring samples of the tree go through main memory.
  void LookUp(uint64_t bits) {
    const uint64_t leaves = shape_.TablePolynomials(bits);
    const auto load_leaf = [&] {
      Start(kIntMult32, uint64_t{shape_.k} * shape_.N);  // It zeroes the mask.
      StartMover(kMainMemory, kCache, shape_.N * sizeof(uint64_t));
    };
    if (leaves == 1) load_leaf();
    for (uint64_t nodes = leaves; nodes > 1; nodes /= 2) {
      Repeat(nodes / 2, [&] {
        for (int choice = 0; choice < 2; ++choice)
          nodes == leaves ? load_leaf() : StartMover(kMainMemory, kCache, shape_.RingBytes());
        Select(false);
        if (nodes > 2) StartMover(kCache, kMainMemory, shape_.RingBytes());
      });
    }
    Repeat(std::min<uint64_t>(bits, shape_.LogN()), [&] { Select(true); });
    Start(kSampleExt, shape_.ExtractedWords());
    Store(shape_.SampleBytes());
  }

  void Stream(ResidueOp op, const Ring& ring, uint64_t count) {
    SetUp();
    const uint64_t words = count * ring.size();
    if (op == ResidueOp::kLift || op == ResidueOp::kCentredLift) OnLanes(kLift, words, true);
    if (op == ResidueOp::kPermute || op == ResidueOp::kEvenWords) OnLanes(kPermute, words, true);
    // The data movers copy and fill as they move.
    if (!IsTheCores(op)) return;
    const Op operation = CoreOperationOf(op);
    Charge(operation, calibration_.Residues(operation, ring, count));
    if (operation <= Op::kInverse) meter_.tally.transforms += count;
    if (operation == Op::kInverse && !board_.core.value().inverse_scales)
      Charge(Op::kMultiply, calibration_.Residues(Op::kMultiply, ring, count));
  }

  void Load(uint64_t bytes) { movers_.Carry(meter_, kMainMemory, kCache, bytes); }
  void Store(uint64_t bytes) { movers_.Carry(meter_, kCache, kMainMemory, bytes); }

 private:
  // All of a bootstrap before the extraction.
  void BlindRotation(bool from_pack = false) {
    const uint64_t words = shape_.AccumulatorWords();
    Load(shape_.SampleBytes());
    if (shape_.IsWide() && !from_pack) SwitchKey(wire::kKskId);
    // Table 1 has no modulus switch, so the central processor does it, 32 bits a cycle.
    meter_.Charge(Firmware("modulus switch", false), shape_.SampleWords() * shape_.torus_bits / 32);
    Load(shape_.RingBytes());
    if (!shape_.IsWide()) Start(kRingRot, words);
    if (shape_.IsFhew()) Start(kToFhewRing, words);
    if (board_.Steps(shape_)) MoveAccumulators(1);
    Repeat(shape_.Steps(), [&] { Cmux(shape_, true); });
    if (shape_.IsFhew()) Start(kFromFhewRing, words);
    if (shape_.IsWide()) Start(kRingRot, words);
  }

  // A look-up's CMux, whose other choice is a rotation or a second ring sample.
  void Select(bool rotates) {
    board_.Steps(shape_) ? MoveAccumulators(rotates ? 1 : 2) : Step();
    Cmux(shape_.ForSelectors(), rotates);
  }

  void MoveAccumulators(size_t loads) {
    Step();
    SetUp();
    Charge(OnCore("move the accumulator", &C::cmux_cycles), calibration_.Moves(shape_, loads));
  }

  // `gadget` is the shape with the GGSW's gadget.
  void Cmux(const Shape& gadget, bool rotates) {
    meter_.tally.transforms += gadget.GgswRows() + gadget.k + 1;
    board_.Steps(gadget) ? CmuxInOneStep(gadget) : CmuxInParts(gadget, rotates);
  }

  void CmuxInOneStep(const Shape& gadget) {
    // UNIT and the FHEW accelerator take a whole blind rotation's steps as a stream.
    if (gadget.rotation == Rotation::kCmux) Step();
    SetUp();
    Calibration::Cost cost = calibration_.Step(gadget);
    if (board_.butterflies != 0) {
      // The butterflies' time is the extra cycles that one more pair of polynomials costs.
      const auto circuit = [&](size_t pairs) {
        return calibration_.Circuit(Op::kForward, gadget.LogN(), pairs);
      };
      const Cycles inverse = (gadget.k / 2 + 1) * (circuit(2) - circuit(1)),
                   forward = gadget.levels * inverse;
      Charge(Op::kForward, {forward, 0});
      Charge(Op::kInverse, {inverse, 0});
      cost.working -= forward + inverse;
    }
    Charge(OnCore("CMUX", &C::cmux_cycles), cost);
  }

  // The cache has room for two rows of the GGSW. With overlap, a row's fetch starts when its room is free.
  void CmuxInParts(const Shape& gadget, bool rotates) {
    const uint64_t words = gadget.AccumulatorWords(), rows = gadget.GgswRows();
    const Ring ring = RingOf(gadget);
    // These may throw, which nothing may while a fetch is under way.
    const Calibration::Cost forward = calibration_.Stream(Op::kForward, ring, rows);
    const auto multiply = PointwiseCost(Op::kMultiply, ring), add = PointwiseCost(Op::kAdd, ring);
    std::vector<DataMovers::Fetch> fetches(2, {"BKNTT row", words * sizeof(uint64_t)});
    if (board_.movers_overlap) {
      for (DataMovers::Fetch& fetch : fetches) movers_.Start(meter_, fetch);
    }

    if (rotates) Continue(kRingRot, words);
    Continue(kSub32Acc, words);
    Continue(kDecomp, words);
    SetUp();
    Charge(Op::kForward, forward);
    for (uint64_t row = 0; row < rows; ++row) {
      DataMovers::Fetch& fetch = fetches[row % 2];
      if (!board_.movers_overlap) movers_.Start(meter_, fetch);
      movers_.Await(meter_, fetch);
      for (uint64_t column = 0; column <= gadget.k; ++column) {
        Pointwise(kMulMod64, multiply);
        if (row > 0) Pointwise(kAddMod64, add);
      }
      if (board_.movers_overlap && row + 2 < rows) movers_.Start(meter_, fetch);
    }
    SetUp();
    Charge(Op::kInverse, calibration_.Stream(Op::kInverse, ring, gadget.k + 1));
    Continue(kAdd32Acc, words);
  }

  // Of one polynomial, if the core has the operation.
  std::optional<Calibration::Cost> PointwiseCost(Op operation, const Ring& ring) {
    if (!board_.CoreHas(operation)) return std::nullopt;
    return calibration_.Stream(operation, ring, 1);
  }

  void Pointwise(const Vector& vector, const std::optional<Calibration::Cost>& on_core) {
    if (!on_core) return Continue(vector, shape_.N);
    SetUp();
    Charge({vector.name, Track::kVectorUnits, vector.counter, false}, *on_core);
  }

  // The key streams in on all the movers while the unit works, or before it if they cannot overlap.
  void SwitchKey(uint32_t key_id) {
    const bool is_private = key_id == wire::kPrvKskNttId;
    const char* const name = is_private ? "PrvKSKNTT" : key_id == wire::kKskId ? "KSK" : "PackKSK";
    Step();
    const uint64_t part = DivideUp<uint64_t>(shape_.KeyBytes(key_id), board_.movers);
    std::vector<DataMovers::Fetch> fetches(board_.movers, {name, part});
    const auto await = [&] {
      for (const DataMovers::Fetch& fetch : fetches) movers_.Await(meter_, fetch);
    };
    for (DataMovers::Fetch& fetch : fetches) movers_.Start(meter_, fetch);
    if (!board_.movers_overlap) await();
    Continue(is_private ? kPrivateKeySwitch : kKeySwitch, shape_.KeyBytes(key_id) / shape_.WordBytes());
    await();
  }

  // Each round finds the blocks idle, and so takes the time of the first. Only a trace needs the others.
  template <typename Round>
  void Repeat(uint64_t rounds, const Round& round) {
    for (; rounds > 0 && meter_.WantsDetail(); --rounds) round();
    if (rounds == 0) return;
    const wire::Counters before = meter_.tally;
    round();
    meter_.Repeat(before, rounds - 1);
  }

  // The paper's firmware starts each step of an instruction. Ours starts whole jobs, which a sequencer runs.
  void Step() {
    if (board_.fitted_firmware) meter_.Charge(hal::Work::kStartModule);
  }

  void StartMover(Address from, Address to, uint64_t bytes) {
    if (board_.fitted_firmware)
      meter_.Charge(Firmware("start a mover", true), board_.CyclesOf(hal::Work::kStartModule));
    movers_.Carry(meter_, from, to, bytes);
  }

  // An operation that the central processor starts.
  void Start(const Vector& vector, uint64_t words) {
    Step();
    Continue(vector, words);
  }

  // One that follows from the module processor's own microprogram.
  void Continue(const Vector& vector, uint64_t words) {
    SetUp();
    OnLanes(vector, words, shape_.IsWide());
  }

  void SetUp() { meter_.Charge(Firmware("set up an operation", false), board_.operation_cycles); }

  // All but the modular units are 32 bits wide, so a 64-bit word takes two of their lanes.
  void OnLanes(const Vector& vector, uint64_t words, bool wide) {
    const bool modular = vector.unit == VectorUnit::kMulMod64 || vector.unit == VectorUnit::kAddMod64;
    meter_.Charge({vector.name, Track::kVectorUnits, vector.counter, true},
                  board_.LaneCycles(vector.unit, wide && !modular ? 2 * words : words));
  }

  void Charge(Op operation, const Calibration::Cost& cost) {
    Charge(kCoreActivities[static_cast<size_t>(operation)], cost);
    if (operation == Op::kInverse) meter_.tally.inverse_ntt_cycles += cost.working;
  }

  // For work on the RTL.
  void Charge(const Activity& activity, const Calibration::Cost& cost) {
    meter_.Charge(activity, cost.working);
    meter_.Charge(WaitingFor("the core's keys or twiddles"), cost.waiting);
    if (activity.counter != &C::ntt_cycles) meter_.tally.rtl_cycles += cost.working;
  }

  const Shape& shape_;
  const Board& board_;
  Calibration& calibration_;
  DataMovers& movers_;
  Meter& meter_;
};

}  // namespace

void TakeTime(const hal::Operation& operation, bool shares_time, const Ring& ring, const Board& board,
              Calibration& calibration, DataMovers& movers, Meter& meter) {
  const Shape& shape = operation.shape;
  Microcode microcode(shape, board, calibration, movers, meter);
  const Code code = operation.code;
  if (!board.fitted_firmware) {
    // A blind rotation and a key switch are a job each. The firmware notes those of ring instructions itself.
    const bool is_one_job = code >= Code::kUnpack && code <= Code::kLookUp;
    meter.Charge(hal::Work::kStartModule, operation.IsBootstrap() && code != Code::kUnpack ? 2 : is_one_job);
  }
  if (shares_time) {
    meter.tally.transforms += shape.Steps() * (shape.GgswRows() + shape.k + 1);
    return;
  }
  if (board.is_card && code == Code::kLinear)
    return meter.Charge({"LINEAR", Track::kVectorUnits, &C::sample_cycles, false},
                        CardLinearCycles(shape, board));
  switch (code) {
    case Code::kBootstrap:
    case Code::kUnpack:
      return microcode.Bootstrap(code == Code::kUnpack);
    case Code::kFromPack:
      return microcode.FromPack();
    case Code::kPack:
      return microcode.Pack(operation.count);
    case Code::kBlindRotate:
      return microcode.BlindRotate();
    case Code::kExtract:
      return microcode.Extract();
    case Code::kCircuitBootstrap:
      return microcode.CircuitBootstrap(operation.count);
    case Code::kLinear:
      return microcode.Linear(operation.steps);
    case Code::kLookUp:
      return microcode.LookUp(operation.count);
    case Code::kLoad:
      return microcode.Load(operation.count);
    case Code::kStore:
      return microcode.Store(operation.count);
    case Code::kStream:
      return microcode.Stream(operation.residue_op, Subring(ring, operation.log_n), operation.count);
    case Code::kPrepareKey:
    case Code::kSetTower:
    case Code::kLargest:
      return;  // Hardware would do these beside other work, or has no need of them.
  }
}

}  // namespace torusdrive::engine
