// The syntax of faults, and the commands that they strike behind the real controller.
#include <gmock/gmock.h>

#include <random>

#include "qemu-dev/faults/commands.h"
#include "qemu-dev/faults/faulty_backend.h"
#include "qemu-dev/tests/fake_drive.h"

namespace torusdrive::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint16_t kWriteFault = Final(0x280), kReadError = Final(0x281);
constexpr uint32_t kIntercept = 0x100;

struct Faulty {
  explicit Faulty(const std::vector<std::string>& texts) : faulty(backend, Parse(texts), Recorder()) {
    host.Enable();
    host.CreateQueues(1);
  }

  static std::vector<faults::Fault> Parse(const std::vector<std::string>& texts) {
    logging::Start("off");
    std::vector<faults::Fault> parsed(texts.size());
    std::transform(texts.begin(), texts.end(), parsed.begin(), faults::ParseFault);
    return parsed;
  }
  faults::FaultyBackend::CutPower Recorder() {
    return [this](const faults::Fault&, const std::string& when) { cuts.push_back(when); };
  }

  Command Blocks(uint8_t opcode, uint64_t lba, uint32_t cdw13 = 0) {
    return host.WithData(BlockIo(opcode, lba, 2, 0, cdw13), buffer, 8192);
  }
  uint16_t Status(const Command& command) { return host.Run(1, command).status; }

  Ram ram;
  Mailbox mailbox;
  FakeBackend backend;
  std::vector<std::string> cuts;
  faults::FaultyBackend faulty;
  LocalDrive drive{faulty, mailbox, ram, 60000};
  Driver host{drive, ram};
  const uint64_t buffer = ram.Put(RandomBytes(8192, 1));
};

TEST(Faults, ABadOneIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not a kind"},
      {"fire:nth=1", "'fire' is not a kind"},
      {"timeout:", "'' is not KEY=VALUE"},
      {"timeout:3", "'3' is not KEY=VALUE"},
      {"timeout:seed=1", "no key 'seed'"},
      {"timeout:nth=0", "from 1 up, not '0'"},
      {"timeout:lba=-1", "not '-1'"},
      {"timeout:nth=18446744073709551616", "nth takes a number"},
      {"timeout:seconds=9999999999999", "to 1000000"},
      {"timeout:nth=1,nth=2", "twice"},
      {"timeout:op=erase", "write-zeroes"},
      {"timeout:op=0x101", "not an I/O command"},
      {"timeout:op=flush,lba=1", "names no blocks"},
      {"timeout:lba=2048", "last block, 2047"},
      {"media-error:op=query", "does not use the medium"},
      {"power-cut:times=2", "no key 'times'"},
      {"power-cut:at=5", "only 'signal'"},
      {"power-cut:at=signal,nth=2", "does not go with"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT([&text = text] { Faulty({text}); }, ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  }
}

TEST(Faults, MangledTextIsReadOrRefusedByName) {
  const std::string text = "timeout:op=write,lba=0x20,nth=3,times=all,seconds=5";
  std::mt19937 random(1);
  unsigned refused = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string mangled = text;
    mangled.replace(random() % text.size(), random() % 4, text.substr(random() % text.size(), random() % 4));
    try {
      const faults::Fault fault = faults::ParseFault(mangled);
      EXPECT_TRUE(fault.kind == faults::Kind::kTimeout && fault.nth != 0 && fault.times != 0) << mangled;
    } catch (const std::invalid_argument& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("--fault " + mangled + ": "));
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000U);
}

TEST(Faults, AMediaErrorStrikesOnlyTheChosenCommandsAndChangesNothing) {
  Faulty drive({"media-error:op=write,lba=9,nth=2,times=2", "media-error:op=0x02,lba=0x20,times=all"});
  std::vector<uint16_t> statuses;
  for (const uint64_t lba : {7, 10, 8, 9, 8}) statuses.push_back(drive.Status(drive.Blocks(0x01, lba)));
  EXPECT_THAT(statuses, ElementsAre(0, 0, 0, kWriteFault, kWriteFault));
  EXPECT_EQ(drive.backend.seen.size(), 3U);
  EXPECT_EQ(drive.Status(drive.Blocks(0x01, 9)), 0);
  for (const uint32_t cdw13 : {0U, kIntercept, 0U})
    EXPECT_EQ(drive.Status(drive.Blocks(0x02, 31, cdw13)), kReadError);
  EXPECT_EQ(drive.Status(drive.Blocks(0x02, 33)), 0);
}

TEST(Faults, MediaErrorsShowInTheErrorAndSmartLogs) {
  Faulty drive({"media-error:lba=32", "media-error:op=write-zeroes"});
  const Reply read = drive.host.Run(1, drive.Blocks(0x02, 31));
  drive.Status(BlockIo(0x08, 50, 4));
  drive.Status(BlockIo(0x08, 1U << 30, 1));
  const auto errors = drive.host.LogPage<std::array<nvme_error_log_page, 3>>(0x01);
  EXPECT_EQ(errors[2].cmdid, read.id);
  EXPECT_EQ(errors[2].status_field >> 1, kReadError);
  EXPECT_EQ(errors[2].lba, 32U);
  EXPECT_EQ(errors[1].status_field >> 1, kWriteFault);
  EXPECT_EQ(errors[1].lba, 50U);
  const auto smart = drive.host.LogPage<nvme_smart_log>(0x02);
  EXPECT_EQ(smart.media_errors[0], 2);
  EXPECT_EQ(smart.num_err_log_entries[0], 3);
}

TEST(Faults, ABadBlockIsFoundInRangeAndExtentLists) {
  Faulty drive({"media-error:lba=70,times=all"});
  const auto list = [&](std::array<uint64_t, 4> words) {
    std::memcpy(drive.ram.At(drive.buffer), words.data(), sizeof(words));
    return drive.buffer;
  };
  EXPECT_EQ(drive.Status(Io(0x81, 8, list({5, 1, 68, 3}))), kReadError);
  EXPECT_EQ(drive.Status(Io(0x85, 8, list({5, 1, 70, 1}))), kWriteFault);
  Command deallocate = Io(0x09, 1, list({1ULL << 32, 5, 3ULL << 32, 68}));
  deallocate.cdw11 = 4;
  EXPECT_EQ(drive.Status(deallocate), kWriteFault);
  EXPECT_EQ(drive.Status(BlockIo(0x08, 0, 71)), kWriteFault);
  EXPECT_EQ(drive.Status(BlockIo(0x08, 0, 70)), 0);
  EXPECT_TRUE(drive.backend.engine_jobs.empty());
}

TEST(Faults, ATimeoutHoldsUpNothingAndEndsWithAnAbortOrAReset) {
  Faulty drive({"timeout:op=write,times=2"});
  const uint16_t id = drive.host.Submit(1, drive.Blocks(0x01, 5));
  for (int i = 0; i < 100; ++i) ASSERT_NE(drive.host.Run(1, drive.Blocks(0x02, 5)).id, id);
  EXPECT_EQ(drive.host.Run(0, Abort(1, id)).result, 0U);
  const Reply reply = drive.host.Wait(1);
  EXPECT_EQ(std::pair(reply.id, reply.status), std::pair(id, uint16_t{0x007}));

  drive.host.Submit(1, drive.Blocks(0x01, 5, kIntercept));
  ASSERT_EQ(drive.host.Enable(), kReady);
  drive.host.CreateQueues(1);
  EXPECT_TRUE(drive.host.ReadBlocks(5, 2) == Bytes(8192));
  EXPECT_TRUE(drive.backend.engine_jobs.empty());
}

TEST(Faults, ATimeoutWithALimitEndsByItself) {
  Faulty drive({"timeout:seconds=1"});
  EXPECT_EQ(drive.Status(Io(0x00)), 0x007);
  EXPECT_EQ(drive.Status(Io(0x00)), 0);
}

TEST(Faults, EveryIoCommandCanBeNamed) {
  nvme_cmd_effects_log log{};
  nvme::ListIoCommands(log);
  // A drive with faults has no key cache.
  for (const auto opcode : {wire::Opcode::kWriteCached, wire::Opcode::kFindCached})
    log.iocs[static_cast<uint8_t>(opcode)] = 0;
  for (unsigned opcode = 0; opcode <= UINT8_MAX; ++opcode) {
    EXPECT_EQ(faults::FindCommand(static_cast<uint8_t>(opcode)) != nullptr, log.iocs[opcode] != 0) << opcode;
  }
}

TEST(Faults, TheCommandOfAPowerCutMakesNothingDurableAndNoLaterOneStarts) {
  Faulty write({"media-error", "power-cut"}), flush({"power-cut:op=flush"});
  Command fua = write.Blocks(0x01, 5);
  fua.cdw12 |= kFua;
  write.host.Submit(1, fua);
  write.host.Submit(1, Io(0x00));
  EXPECT_THAT(write.cuts, ElementsAre("during the write of blocks 5 to 6"));
  ASSERT_EQ(write.backend.seen.size(), 1U);
  EXPECT_FALSE(write.backend.seen[0].durable);
  EXPECT_FALSE(write.host.Poll(1));

  flush.host.Submit(1, Io(0x00));
  EXPECT_THAT(flush.cuts, ElementsAre("during the flush"));
  EXPECT_NE(flush.backend.seen.at(0).operation, ssd::Operation::kFlush);
}

}  // namespace
}  // namespace torusdrive::test
