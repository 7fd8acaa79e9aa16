// The image file, and the SSD on it.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <future>
#include <random>

#include "qemu-dev/ssd/borrowed_blocks.h"
#include "qemu-dev/ssd/file_io.h"
#include "qemu-dev/ssd/image_ssd.h"
#include "qemu-dev/tests/blocks.h"
#include "qemu-dev/tests/temporary_folder.h"

namespace torusdrive::test {
namespace {

using ssd::ImageFile;
using ssd::ImageSsd;
using ssd::Operation;
using std::filesystem::file_size;
using wire::Status;

class Image : public testing::Test {
 protected:
  std::string Refusal(std::optional<uint64_t> bytes) const {
    try {
      const ImageFile image(path, bytes);
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  }

  void MakeFile(uint64_t bytes, const char* start = "precious") const {
    std::ofstream(path) << start;
    std::filesystem::resize_file(path, bytes);
  }

  TemporaryFolder folder;
  const std::string path = folder / "image";
};

Status SubmitAndWait(ssd::Ssd& ssd, ssd::Request request) {
  const auto done = std::make_shared<std::promise<Status>>();
  ssd.Submit(std::move(request), [done](Status status) { done->set_value(status); });
  return done->get_future().get();
}

TEST(BorrowedBlocks, ReadAsAPlainArrayOfBlocksWould) {
  constexpr uint64_t kBlocks = 24, kBlock = wire::kBlockBytes;
  std::mt19937 random(1);
  ssd::BorrowedBlocks borrowed;
  std::vector<uint8_t> expected(kBlocks * kBlock);  // Zero where nothing is borrowed.
  const auto any_range = [&] {
    const uint64_t lba = random() % kBlocks;
    return ssd::BlockRange{lba, 1 + random() % (kBlocks - lba)};
  };
  for (int step = 0; step < 500; ++step) {
    const ssd::BlockRange changed = any_range(), read = any_range();
    const auto bytes = std::make_shared<std::vector<uint8_t>>(changed.blocks * kBlock);
    if (random() % 2 == 0) {
      for (uint64_t i = 0; i < changed.blocks; ++i)
        std::fill_n(&(*bytes)[i * kBlock], kBlock, 1 + random() % 255);
      borrowed.Add(changed, {bytes, bytes->data()});
    } else {
      borrowed.Remove(changed);
    }
    std::copy(bytes->begin(), bytes->end(), &expected[changed.lba * kBlock]);
    std::vector<uint8_t> found(read.blocks * kBlock);
    borrowed.Overlay(read, found.data());
    ASSERT_TRUE(std::equal(found.begin(), found.end(), &expected[read.lba * kBlock])) << step;
    ASSERT_EQ(borrowed.Overlaps(read), found != std::vector<uint8_t>(found.size())) << step;
    ASSERT_EQ(borrowed.Count(), kBlocks - std::count(expected.begin(), expected.end(), 0) / kBlock) << step;
  }
}

TEST(Size, TakesBinaryUnitsAndRefusesTheRest) {
  EXPECT_EQ(ssd::ParseSize("4096"), 4096U);
  EXPECT_EQ(ssd::ParseSize("3k"), 3072U);
  EXPECT_EQ(ssd::ParseSize("64M"), 67108864U);
  EXPECT_EQ(ssd::ParseSize("32G"), 34359738368U);
  EXPECT_EQ(ssd::ParseSize("1T"), 1099511627776U);
  for (const char* text : {"", "M", "-1G", "1.5G", "1X", "1GG", " 1G", "8388608T", "99999999999999999999"}) {
    EXPECT_THROW(ssd::ParseSize(text), std::invalid_argument) << text;
  }
}

TEST_F(Image, ANewOneIsSparseAndStaysOnlyIfCommitted) {
  EXPECT_EQ(Refusal({}), "");
  EXPECT_FALSE(std::filesystem::exists(path));
  {
    ImageFile image(path, {});
    image.Commit();
    EXPECT_LT(BytesOnDisk(image), kMiB);
  }
  EXPECT_EQ(file_size(path), 32768 * kMiB);
}

TEST_F(Image, AnExistingOneOnlyEverGrowsAndKeepsItsIdentity) {
  MakeFile(32 * kMiB, "TORUSDRV");
  const auto uuid = ImageFile(path, {}).Uuid();
  ImageFile(path, {}).Commit();
  EXPECT_NE(Refusal(16 * kMiB).find("never shrunk"), std::string::npos);
  EXPECT_EQ(Refusal(64 * kMiB), "");
  EXPECT_EQ(file_size(path), 32 * kMiB);
  ImageFile(path, 33 * kMiB).Commit();
  EXPECT_EQ(file_size(path), 33 * kMiB);
  EXPECT_EQ(Contents(path).substr(0, 8), "TORUSDRV");
  EXPECT_EQ(ImageFile(path, {}).Uuid(), uuid);
  EXPECT_NE(ImageFile(folder / "other", {}).Uuid(), uuid);
}

TEST_F(Image, AFileThatCannotBeADriveIsLeftAlone) {
  MakeFile(8);
  EXPECT_NE(Refusal(64 * kMiB).find("too small"), std::string::npos);
  EXPECT_EQ(Contents(path), "precious");
  MakeFile(16 * kMiB + 512);
  EXPECT_NE(Refusal({}).find("whole number"), std::string::npos);
  std::filesystem::remove(path);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_NE(Refusal({}).find("not a regular file"), std::string::npos);
}

TEST_F(Image, AForeignFileOpensAsItIsAndNeverChangesItsShape) {
  for (const uint64_t offset : {uint64_t{0}, uint64_t{1080}, 16 * kMiB - 1}) {
    MakeFile(16 * kMiB, "");
    std::ofstream(path, std::ios::in).seekp(static_cast<off_t>(offset)) << 'x';
    const std::string before = Contents(path);
    EXPECT_NE(Refusal(17 * kMiB).find("`truncate`"), std::string::npos) << offset;
    EXPECT_THROW(Opened(path, {}, true), std::invalid_argument) << offset;
    EXPECT_EQ(Opened(path).ssd.Blocks(), 4096U);
    EXPECT_EQ(Opened(path, 16 * kMiB).ssd.Blocks(), 4096U);
    EXPECT_TRUE(Contents(path) == before);
  }
  Blocks block = Blocks::Random(1, 1);
  block.WriteTo(Opened(path).Ssd(), 7);
  std::filesystem::resize_file(path, 17 * kMiB);
  EXPECT_TRUE(Blocks::From(Opened(path, 17 * kMiB).Ssd(), 7, 1).data == block.data);
}

TEST_F(Image, ABlankOneGrowsEvenIfItIsNotSparse) {
  std::ofstream(path) << std::string(16 * kMiB, '\0');
  EXPECT_EQ(Opened(path, 17 * kMiB, true).ssd.Blocks(), 17U * 256);
}

TEST_F(Image, ASecondUserIsRefused) {
  const ImageFile first(path, {});
  EXPECT_NE(Refusal({}).find("in use"), std::string::npos);
  EXPECT_TRUE(std::filesystem::exists(path));
}

TEST_F(Image, RandomRequestsAgreeWithAnArrayAndReachTheFile) {
  ImageFile image(path, 16 * kMiB);
  image.Commit();
  ImageSsd ssd(image);
  Bytes model(16 * kMiB);
  std::mt19937 random(1);
  for (int step = 0; step < 600; ++step) {
    const ssd::BlockRange range{4096 - 64 + random() % 48, 1 + random() % 17};
    const auto operation = static_cast<Operation>(random() % 3);
    Bytes data = RandomBytes(range.blocks * 4096, step);
    ASSERT_EQ(SubmitAndWait(ssd, {operation, {range}, data.data(), step % 200 == 0}), Status::kSuccess);
    uint8_t* const blocks = &model[range.lba * 4096];
    if (operation == Operation::kWrite) std::copy(data.begin(), data.end(), blocks);
    if (operation == Operation::kDeallocate) std::fill_n(blocks, data.size(), 0);
    ASSERT_TRUE(operation != Operation::kRead || std::equal(data.begin(), data.end(), blocks)) << step;
  }
  EXPECT_EQ(SubmitAndWait(ssd, {}), Status::kSuccess);
  EXPECT_TRUE(Contents(path) == std::string(model.begin(), model.end()));
}

TEST_F(Image, DeallocatingGigabytesFreesTheDisk) {
  ImageFile image(path, {});
  image.Commit();
  ImageSsd ssd(image);
  Bytes data = RandomBytes(4 * kMiB, 2);
  EXPECT_EQ(ssd.BlocksInUse(), 0U);
  ASSERT_EQ(ssd.Perform({Operation::kWrite, {{5000000, 1024}}, data.data()}), Status::kSuccess);
  EXPECT_GT(ssd.BlocksInUse(), 0U);
  EXPECT_LT(ssd.BlocksInUse(), 2048U);
  ASSERT_EQ(ssd.Perform({Operation::kDeallocate, {{0, 0}, {0, ssd.Blocks()}}}), Status::kSuccess);
  EXPECT_LT(BytesOnDisk(image), kMiB);
  ASSERT_EQ(ssd.Perform({Operation::kRead, {{5000000, 1024}}, data.data()}), Status::kSuccess);
  EXPECT_TRUE(data == Bytes(4 * kMiB));
}

TEST_F(Image, WithoutHolePunchingZerosOverwriteOnlyTheRange) {
  ImageFile image(path, 64 * kMiB);
  image.Commit();
  ImageSsd ssd(image);
  Bytes data = RandomBytes(3 * 4096, 3);
  ASSERT_EQ(ssd.Perform({Operation::kWrite, {{0, 2}, {9000, 1}}, data.data()}), Status::kSuccess);
  ASSERT_EQ(ssd::OverwriteWithZeros(image.fd(), 4096, 64 * kMiB - 4096), 0);
  Bytes after(data.size());
  ASSERT_EQ(ssd.Perform({Operation::kRead, {{0, 2}, {9000, 1}}, after.data()}), Status::kSuccess);
  std::fill(data.begin() + 4096, data.end(), 0);
  EXPECT_TRUE(after == data);
  EXPECT_LT(BytesOnDisk(image), 4 * kMiB);
}

TEST_F(Image, ABadOrCancelledRequestChangesNothing) {
  MakeFile(16 * kMiB);
  ImageFile image(path, {});
  ImageSsd ssd(image);
  const std::atomic<bool> cancelled{true};
  EXPECT_EQ(ssd.Perform({Operation::kDeallocate, {{0, 1}, {4096, 1}}}), Status::kLbaOutOfRange);
  EXPECT_EQ(ssd.Perform({Operation::kDeallocate, {{0, 1}, {1, UINT64_MAX}}}), Status::kLbaOutOfRange);
  EXPECT_EQ(ssd.Perform({Operation::kDeallocate, {{0, 1}}, nullptr, false, &cancelled}),
            Status::kAbortRequested);
  EXPECT_EQ(Contents(path).substr(0, 8), "precious");
}

TEST_F(Image, TheHostsFailuresBecomeStatuses) {
  MakeFile(16 * kMiB);
  ImageFile image(path, {});
  ImageSsd ssd(image);
  Bytes block(4096);

  // A limit on file sizes stands in for a full disk.
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit limit{8 * kMiB, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
  EXPECT_EQ(ssd.Perform({Operation::kWrite, {{4000, 1}}, block.data()}), Status::kCapacityExceeded);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);

  std::filesystem::resize_file(path, 100);
  EXPECT_EQ(ssd.Perform({Operation::kRead, {{0, 1}}, block.data()}), Status::kUnrecoveredReadError);
}

}  // namespace
}  // namespace torusdrive::test
