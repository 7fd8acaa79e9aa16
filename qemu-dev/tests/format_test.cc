// Format NVM, and I/O on a namespace with metadata. Offsets and codes are those of NVMe 1.4.
#include "qemu-dev/tests/fake_drive.h"

namespace torusdrive::test {
namespace {

class Formats : public FakeDrive {
 protected:
  static Command Format(uint32_t lba_format) { return Admin(0x80, lba_format, 0, 0, 1); }

  Command Transfer(uint8_t opcode, uint64_t data, uint64_t metadata, uint32_t cdw13 = 0) {
    Command command = host.WithData(BlockIo(opcode, 5, 2, 0, cdw13), data, 8192);
    command.metadata = metadata;
    return command;
  }

  const uint64_t buffer = ram.Allocate(8192);
};

TEST_F(Formats, FormatErasesTheNamespaceAndIdentifyShowsTheChoice) {
  for (const uint32_t lba_format : {1, 0}) {
    backend.disk[7] = 1;
    ASSERT_EQ(AdminStatus(Format(lba_format)), 0);
    EXPECT_EQ(backend.disk[7], 0);
    ASSERT_EQ(AdminStatus(Admin(0x06, 0, 0, page, 1)), 0);
    EXPECT_EQ(ram.Get(page + 25, 3), (Bytes{1, static_cast<uint8_t>(lba_format), 2}));
    EXPECT_EQ(ram.As<uint32_t>(page + 132), 12U << 16 | 128);
  }
}

TEST_F(Formats, MetadataTravelsWithItsBlocks) {
  ASSERT_EQ(AdminStatus(Format(1)), 0);
  const Bytes data = RandomBytes(8192, 1), metadata = RandomBytes(256, 2);
  ASSERT_EQ(IoStatus(Transfer(0x01, ram.Put(data), ram.Put(metadata))), 0);
  EXPECT_TRUE(std::equal(metadata.begin(), metadata.end(), &backend.metadata[5 * 128]));
  std::memset(ram.At(page), 0xEE, 4096);
  ASSERT_EQ(IoStatus(Transfer(0x02, buffer, page + 4)), 0);
  EXPECT_EQ(ram.Get(buffer, 8192), data);
  EXPECT_EQ(ram.Get(page + 4, 256), metadata);
  EXPECT_EQ(ram.As<uint8_t>(page + 260), 0xEE);

  host.Submit(1, Transfer(0x01, buffer, page + 4, 0x100));
  EXPECT_EQ(Bytes(backend.Running().metadata, backend.Running().metadata + 256), metadata);
  backend.FinishEngine(0);
  EXPECT_EQ(host.Wait(1).status, 0);
}

TEST_F(Formats, ABadMetadataPointerReachesNothing) {
  EXPECT_EQ(IoStatus(Transfer(0x02, buffer, kUnmapped)), 0) << "without metadata it is not looked at";
  ASSERT_EQ(AdminStatus(Format(1)), 0);
  backend.seen.clear();
  for (const uint8_t opcode : {0x01, 0x02}) {
    for (const uint32_t cdw13 : {0, 0x100}) {
      EXPECT_EQ(IoStatus(Transfer(opcode, buffer, 0, cdw13)), Final(0x002));
      EXPECT_EQ(IoStatus(Transfer(opcode, buffer, page + 2, cdw13)), Final(0x002));
      EXPECT_EQ(IoStatus(Transfer(opcode, buffer, Ram::kBase + Ram::kBytes - 128, cdw13)), Final(0x004));
    }
  }
  EXPECT_TRUE(backend.seen.empty());
  EXPECT_TRUE(backend.engine_jobs.empty());
}

TEST_F(Formats, FormatStopsARunningProgramBeforeItErases) {
  host.Submit(1, Io(0x86, 1, page));
  host.Submit(0, Format(1));
  EXPECT_TRUE(Quiet(0));
  EXPECT_TRUE(*backend.Running().cancelled);
  EXPECT_TRUE(backend.seen.empty());
  EXPECT_EQ(IoStatus(Io(0x00)), 0x084);
  backend.FinishEngine(0x007);
  EXPECT_EQ(host.Wait(1).status, 0x084);
  EXPECT_EQ(host.Wait(0).status, 0);
  EXPECT_EQ(IoStatus(Io(0x00)), 0);
}

TEST_F(Formats, AfterAResetIdentifyWaitsForTheFormatThatHadStarted) {
  backend.stalled = true;
  host.Submit(0, Format(1));
  ASSERT_EQ(host.Enable(), kReady);
  const uint16_t identify = host.Submit(0, Admin(0x06, 0, 0, page, 1));
  EXPECT_TRUE(Quiet(0));
  backend.FinishSsd();
  EXPECT_EQ(host.Wait(0).id, identify);
  EXPECT_EQ(ram.As<uint8_t>(page + 26), 1);
  EXPECT_TRUE(Quiet(0));
}

TEST_F(Formats, AResetCancelsAFormatThatHadNotStarted) {
  host.Submit(1, Io(0x86, 1, page));
  host.Submit(0, Format(1));
  Restart();
  backend.FinishEngine(0x007);
  EXPECT_EQ(IoStatus(BlockIo(0x02, 0, 1, page)), 0);
  EXPECT_FALSE(backend.HasMetadata());
}

}  // namespace
}  // namespace torusdrive::test
