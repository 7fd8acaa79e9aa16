// What a power cut takes from the SSD.
#include <malloc.h>

#include <random>

#include "qemu-dev/faults/volatile_ssd.h"
#include "qemu-dev/tests/blocks.h"

namespace torusdrive::test {
namespace {

using faults::Loss;
using ssd::Operation;
using wire::Status;

class PowerCut : public testing::Test {
 protected:
  Loss Cut(std::optional<uint64_t> seed) {
    Loss loss;
    ssd.CutPower(seed, [&](const Loss& found) { loss = found; });
    EXPECT_TRUE(loss.complete);
    return loss;
  }

  Opened drive{"", 32768 * kMiB, true};
  faults::VolatileSsd ssd{drive.ssd};
};

TEST_F(PowerCut, EachBlockWithItsMetadataIsItsDurableOrItsLatestSelf) {
  constexpr uint64_t kFirst = 1000, kCount = 48;  // Across a multiple of 1024.
  std::vector<Blocks> durable(kCount, Blocks::Zero(1)), latest = durable;
  std::mt19937 random(1);
  unsigned lost = 0, kept = 0;
  for (uint32_t step = 0; step < 800; ++step) {
    const uint64_t first = random() % 40, count = 1 + random() % 9;
    const unsigned choice = random() % 16;
    if (choice < 13) {
      const bool write = choice < 9, fua = random() % 4 == 0;
      Blocks blocks = write ? Blocks::Random(count, step) : Blocks::Zero(count);
      const Operation operation = write ? Operation::kWrite : Operation::kDeallocate;
      ASSERT_EQ(ssd.Perform(blocks.Request(ssd, operation, kFirst + first, fua)), Status::kSuccess);
      for (uint64_t i = 0; i < count; ++i) latest[first + i] = blocks.Part(i, 1);
      if (fua) std::copy_n(&latest[first], count, &durable[first]);
      continue;
    }
    const bool flush = choice == 13, seeded = choice == 14;
    if (flush) {
      ASSERT_EQ(ssd.Perform({}), Status::kSuccess);
    } else {
      Cut(seeded ? std::optional(step) : std::nullopt);
    }
    for (uint64_t i = 0; i < kCount; ++i) {
      const Blocks found = Blocks::From(drive.ssd, kFirst + i, 1);
      ASSERT_TRUE((!flush && found == durable[i]) || ((flush || seeded) && found == latest[i])) << step;
      if (seeded && !(durable[i] == latest[i])) ++(found == latest[i] ? kept : lost);
      durable[i] = latest[i] = found;
    }
  }
  EXPECT_GT(std::min(lost, kept), (lost + kept) / 3);
}

TEST_F(PowerCut, TheSeedDecidesWhatSurvives) {
  const auto survivors = [&](uint64_t seed) {
    ssd.Perform({Operation::kFormatWithMetadata, {}});
    Blocks::Random(64, 1).WriteTo(ssd, 0);
    EXPECT_EQ(Cut(seed).unflushed_blocks, 64U);
    return Blocks::From(ssd, 0, 64);
  };
  EXPECT_TRUE(survivors(1) == survivors(1));
  EXPECT_FALSE(survivors(1) == survivors(2));
}

TEST_F(PowerCut, DeallocatingTheWholeDriveIsUndone) {
  Blocks blocks = Blocks::Random(3, 1), only_metadata{Bytes(4096), RandomBytes(128, 2)};
  blocks.WriteTo(ssd, 5000000, true);
  // As in a sparse copy of an image, the data is a hole.
  ssd::Request request = only_metadata.Request(ssd, Operation::kWrite, 7, true);
  request.data = nullptr;
  ASSERT_EQ(ssd.Perform(request), Status::kSuccess);
  ASSERT_EQ(ssd.Perform({Operation::kDeallocate, {{0, ssd.Blocks()}}}), Status::kSuccess);
  EXPECT_EQ(Cut({}).lost_blocks, 4U);
  EXPECT_TRUE(Blocks::From(ssd, 5000000, 3) == blocks);
  EXPECT_TRUE(Blocks::From(ssd, 7, 1) == only_metadata);
}

TEST_F(PowerCut, UnflushedBlocksTakeNoMemoryAndLeaveHoles) {
  Blocks blocks = Blocks::Random(1024, 1);
  const auto heap = [] { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const int64_t before = heap();
  for (uint64_t i = 0; i < 32; ++i) blocks.WriteTo(ssd, i * 100000);
  EXPECT_LT(heap() - before, 64 << 10);
  EXPECT_EQ(Cut({}).lost_blocks, 32 * 1024U);
  EXPECT_LT(BytesOnDisk(drive.image), kMiB);
}

}  // namespace
}  // namespace torusdrive::test
