// A remote SSD of another make. The mock builds its Identify pages from the specification's offsets.
#include "qemu-dev/remote/remote_drive.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace torusdrive::remote {
namespace {

using nvme::Status;

struct OtherSsd {
  static constexpr uint64_t kBytes = 16 << 20;

  // It has 512-byte sectors in its LBA format 0.
  OtherSsd() {
    const uint64_t sectors = kBytes / 512;
    std::memcpy(space.data(), &sectors, sizeof(sectors));
    space[130] = 9;
    controller[77] = 5;   // MDTS: 128 KiB.
    controller[520] = 8;  // ONCS: Write Zeroes.
  }

  Status Admin(const nvme::Command& command, uint8_t* data) const {
    if (command.opcode == 0x09) ADD_FAILURE() << "a feature was set on an SSD of another make";
    if (data == nullptr) return Status::kSuccess;
    std::fill_n(data, 4096, 0);
    if (command.cdw10 == 0) std::copy(space.begin(), space.end(), data);
    if (command.cdw10 == 1) std::copy(controller.begin(), controller.end(), data);
    if (command.cdw10 == 2) data[0] = 1;
    if (command.cdw10 == 6) data[1] = wzsl;
    return command.cdw10 == 6 && wzsl == 0 ? Status::kInvalidField : Status::kSuccess;
  }

  Status Io(const nvme::Command& command, const uint8_t* data) {
    const uint64_t start = uint64_t{command.cdw10} * 512,
                   bytes = uint64_t{(command.cdw12 & 0xFFFF) + 1} * 512;
    const bool zeroes = command.opcode == 0x08, deac = (command.cdw12 >> 25 & 1) != 0;
    ++(zeroes ? write_zeroes : writes);
    deallocations += deac ? 1 : 0;
    if (zeroes && refusal != Status::kSuccess) return refusal;
    if (bytes > 4096U << (zeroes && wzsl != 0 ? wzsl : controller[77])) return Status::kInvalidField;
    if (deac && (space[33] & 8) == 0) return Status::kInvalidField;
    for (uint64_t i = 0; i < bytes; ++i) contents.at(start + i) = zeroes ? 0 : data[i];
    return Status::kSuccess;
  }

  RemoteDrive Connect() {
    return {"nqn", [this](const auto& command, uint8_t* data, uint32_t) { return Admin(command, data); },
            [this](const auto& command, uint8_t* data, uint32_t) { return Io(command, data); }};
  }

  // Zeroes 1 MiB, and checks that exactly those bytes changed.
  void ExpectZeroing() {
    EXPECT_EQ(Connect().Zero({3, 256}), Status::kSuccess);
    EXPECT_EQ(std::find(contents.begin(), contents.end(), 0) - contents.begin(), 3 * 4096);
    EXPECT_EQ(std::count(contents.begin(), contents.end(), 0), 1 << 20);
  }

  std::array<uint8_t, 4096> controller{}, space{};
  uint8_t wzsl = 0;
  Status refusal = Status::kSuccess;  // Of every Write Zeroes.
  std::vector<uint8_t> contents = std::vector<uint8_t>(2 << 20, 1);
  unsigned writes = 0, write_zeroes = 0, deallocations = 0;
};

TEST(RemoteDrive, WriteZeroesDeallocatesOnlyIfDlfeatAllowsIt) {
  for (const uint8_t dlfeat : {0, 1, 9}) {
    OtherSsd ssd;
    ssd.space[33] = dlfeat;
    ssd.ExpectZeroing();
    EXPECT_EQ(ssd.deallocations, dlfeat == 9 ? ssd.write_zeroes : 0);
    EXPECT_EQ(ssd.writes, 0U);
  }
}

TEST(RemoteDrive, WriteZeroesKeepsWithinWzslOrElseTheTransferLimit) {
  for (const auto& [wzsl, commands] : {std::pair{0, 8U}, {2, 64U}, {8, 1U}}) {
    OtherSsd ssd;
    ssd.wzsl = wzsl;
    ssd.ExpectZeroing();
    EXPECT_EQ(ssd.write_zeroes, commands);
    EXPECT_EQ(ssd.writes, 0U);
  }
}

TEST(RemoteDrive, WritesTakeThePlaceOfAMissingOrRefusedWriteZeroes) {
  for (const Status refusal : {Status::kSuccess, Status::kInvalidOpcode, Status::kInvalidField}) {
    OtherSsd ssd;
    ssd.refusal = refusal;
    if (refusal == Status::kSuccess) ssd.controller[520] = 0;
    ssd.ExpectZeroing();
    EXPECT_EQ(ssd.write_zeroes, refusal == Status::kSuccess ? 0U : 1U);
  }
  OtherSsd failing;
  failing.refusal = Status::kLbaOutOfRange;
  EXPECT_EQ(failing.Connect().Zero({0, 1}), Status::kLbaOutOfRange);
}

TEST(RemoteDrive, IsBlankOnlyIfItTracksItsUseAndUnusedBlocksReadAsZero) {
  for (unsigned bits = 0; bits < 8; ++bits) {
    OtherSsd ssd;
    ssd.space[24] = bits & 1;       // NSFEAT: thin provisioning.
    ssd.space[33] = bits >> 1 & 1;  // DLFEAT
    ssd.space[16] = bits >> 2;      // NUSE
    EXPECT_EQ(ssd.Connect().was_blank(), bits == 3);
  }
}

TEST(RemoteDrive, OneWithNeitherReservationsNorTheClaimCannotBeLocked) {
  OtherSsd ssd;
  ssd.space[31] = 6;  // RESCAP, which counts only if ONCS lists reservations.
  EXPECT_FALSE(ssd.Connect().TakeLock({}));
}

TEST(RemoteDrive, TheLbaFormatHasHighBits) {
  OtherSsd ssd;
  ssd.space[25] = 63;
  ssd.space[26] = 0x42;  // Format 34.
  ssd.space[130 + 4 * 2] = 9;
  ssd.space[130 + 4 * 34] = 12;
  EXPECT_EQ(ssd.Connect().blocks(), OtherSsd::kBytes / 512);
}

}  // namespace
}  // namespace torusdrive::remote
