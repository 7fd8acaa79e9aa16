#include "systemc/firmware/card/units.h"

#include <cstring>

namespace torusdrive::card {
namespace {

uint32_t Dwords(uint64_t bytes) { return static_cast<uint32_t>(bytes / sizeof(uint32_t)); }
uint32_t Locate(hal::Address address) { return Dwords(Driver::Physical(address)); }

template <typename T>
void Set(Register first, const T& value) {
  std::array<uint32_t, sizeof(T) / sizeof(uint32_t)> words;
  std::memcpy(words.data(), &value, sizeof(T));
  for (uint32_t i = 0; i < words.size(); ++i) At(first + i) = words[i];
}

// Says whether a memory access has failed.
bool AwaitUnits() {
  uint32_t status = kBusy;
  while ((status & kBusy) != 0) status = At(Register::kStatus);
  return (status & kFailed) != 0;
}

Keys KeysOf(const hal::Operation& operation) {
  const Shape& shape = operation.shape;
  const uint32_t row = Dwords(shape.SampleWords() * shape.WordBytes());
  const auto byte = [](uint32_t value) { return static_cast<uint8_t>(value); };
  return {Locate(operation.bkntt),
          Locate(operation.ksk),
          shape.n * shape.levels,
          row * shape.ks_levels,
          static_cast<uint16_t>(shape.n),
          static_cast<uint16_t>(row),
          shape.IsWide(),
          byte(shape.LogN()),
          byte(shape.base_log),
          byte(shape.levels),
          byte(shape.ks_base_log),
          byte(shape.ks_levels),
          byte(shape.ks_base_log * shape.ks_levels),
          0};
}

}  // namespace

[[gnu::hot, gnu::noinline]] Ending Units::RunLinear(const hal::Operation& operation) {
  const auto has = [&](uint8_t steps) { return (operation.steps & steps) != 0; };
  const uint64_t factor = has(hal::kZero) ? 0 : has(hal::kScale) ? operation.scalar : 1;
  const uint64_t term = has(hal::kAddToBody) ? operation.scalar : 0;
  // The unit reads both operands even if it does not use them, and any sample will do.
  const uint32_t out = Locate(operation.out);
  Set(Register::kLinear, Linear{has(hal::kZero) ? out : Locate(operation.a),
                                has(hal::kAdd | hal::kSubtract) ? Locate(operation.b) : out,
                                out,
                                {static_cast<uint32_t>(factor), static_cast<uint32_t>(factor >> 32)},
                                {static_cast<uint32_t>(term), static_cast<uint32_t>(term >> 32)},
                                Dwords(operation.shape.SampleBytes()),
                                has(hal::kAdd),
                                has(hal::kSubtract),
                                operation.shape.IsWide(),
                                0});
  At(Register::kStartLinear) = 1;
  if (!AwaitUnits()) return {};
  Cancel(wire::Status::kInternalError);
  return BusError();
}

[[gnu::hot, gnu::noinline]] void Units::Queue(uint32_t tag, const hal::Operation& operation) {
  if (!holds_bootstraps()) {
    const Shape& shape = operation.shape;
    Set(Register::kKeys, KeysOf(operation));
    transforms_each_ = shape.n * static_cast<uint32_t>(shape.GgswRows() + shape.k + 1);
  }
  const uint32_t place = tail_++ % kQueueDepth;
  tags_[place] = tag;
  Set(Register::kBootstrap,
      Bootstrap{Locate(operation.a), Locate(operation.table),
                Dwords(kScratchStart + place * kScratchBytesEach), Locate(operation.out)});
}

[[gnu::hot, gnu::noinline]] hal::Done Units::Take(wire::Counters& tally) {
  if (head_ == ended_) {
    const uint32_t news = At(Register::kEnded), bootstraps = news & 0xFFFF;
    if (bootstraps == 0) return {};
    if ((At(Register::kStatus) & kFailed) != 0) {
      Cancel(wire::Status::kInternalError);
    } else {
      ended_ += bootstraps;
      status_ = wire::Status::kSuccess;
      tally.bootstraps += bootstraps;
      tally.shared_bootstraps += bootstraps - (news >> 16);
      tally.transforms += uint64_t{bootstraps} * transforms_each_;
    }
  }
  return {true, tags_[head_++ % kQueueDepth], status_, 0};
}

void Units::Await() const {
  if (head_ != ended_) return;
  At(Register::kFlush) = 1;
  Wait();
  At(Register::kFlush) = 0;
}

[[gnu::cold, gnu::noinline]] void Units::Cancel(wire::Status status) {
  At(Register::kCancel) = 1;
  AwaitUnits();
  ended_ = tail_;
  status_ = status;
}

}  // namespace torusdrive::card
