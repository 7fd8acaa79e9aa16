// The lock on an SSD with NVMe reservations. The mock keeps them as NVMe 1.4 says in sections 6.10 to 6.13.
#include <gmock/gmock.h>

#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include "qemu-dev/remote/lock.h"

namespace torusdrive::remote {
namespace {

using nvme::Status;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Hosts are numbered from 1.
struct Namespace {
  Status Run(uint8_t host, const nvme::Command& command, uint8_t* data) {
    if (command.opcode == 0x02)
      return holder != 0 && holder != host && type == 2 ? Status::kReservationConflict : Status::kSuccess;
    if (command.opcode == 0x0E) {
      EXPECT_EQ(keys.size(), 1U) << "a report that lists an absent host crashes some targets";
      std::memcpy(data, &generation, sizeof(generation));
      return Status::kSuccess;
    }
    std::array<uint64_t, 2> given{};
    std::memcpy(given.data(), data, sizeof(given));
    const unsigned action = command.cdw10 & 7;
    const bool registers = command.opcode == 0x0D, known = keys.count(host) != 0;
    if (registers && action == 0 ? known && keys[host] != given[1] : !known || keys[host] != given[0])
      return Status::kReservationConflict;
    if (registers) {
      ++generation;
      keys[host] = given[1];
      if (action == 1) keys.erase(host);
      if (action == 1 && holder == host) holder = 0;
      return Status::kSuccess;
    }
    const unsigned wanted = command.cdw10 >> 8;
    if (action == 1 && holder != 0 && keys[holder] == given[1]) {
      if (holder != host) keys.erase(holder);
      holder = 0;
    }
    if (holder == 0) std::tie(holder, type) = std::pair(host, wanted);
    return holder == host && type == wanted ? Status::kSuccess : Status::kReservationConflict;
  }

  std::unique_ptr<Lock> Take(
      uint8_t host, bool returning = false, const std::function<void()>& meanwhile = [] {}) {
    const auto queue = [this, host, meanwhile](const auto& command, uint8_t* data, uint32_t) {
      meanwhile();
      return Run(host, command, data);
    };
    return Lock::Reserve(queue, 1, 512, {returning, std::chrono::milliseconds(50)});
  }

  std::map<uint8_t, uint64_t> keys;
  uint8_t holder = 0;
  unsigned type = 1;
  uint32_t generation = 0;
};

TEST(Reservation, ASecondEmulatorIsRefusedWhileTheFirstLivesAndNoTraceIsLeft) {
  Namespace space;
  const auto first = space.Take(1);
  const auto renew = [&] { first->Renew(); };
  EXPECT_THAT([&] { space.Take(2, false, renew); },
              ThrowsMessage<InUse>(HasSubstr("in use by another emulator")));
  EXPECT_EQ(space.holder, 1);
  first->Release();
  EXPECT_TRUE(space.keys.empty());
}

TEST(Reservation, ThatOfASilentEmulatorLapsesAndThatEmulatorStaysOut) {
  Namespace space;
  const auto first = space.Take(1), second = space.Take(2);
  EXPECT_EQ(space.holder, 2);
  EXPECT_THROW(first->Renew(), InUse);
  EXPECT_THROW(space.Take(1, true), InUse);
  second->Release();
  EXPECT_THROW(space.Take(1, true), InUse);
  EXPECT_TRUE(space.keys.empty());
}

TEST(Reservation, IsKeptOverANewConnectionAndTakenAgainAfterTheTargetsRestart) {
  Namespace space;
  space.Take(1)->Renew();
  for (int i = 0; i < 2; ++i) EXPECT_NO_THROW(space.Take(1, true)->Renew());
  space = {};
  space.Take(1, true);
  EXPECT_EQ(space.holder, 1);
}

TEST(Reservation, AnotherProgramsIsNeverPreempted) {
  Namespace space;
  space.keys[space.holder = 9] = 0xABC;
  EXPECT_THAT([&] { space.Take(1); }, ThrowsMessage<InUse>(HasSubstr("another program")));
  EXPECT_EQ(space.holder, 9);
}

}  // namespace
}  // namespace torusdrive::remote
