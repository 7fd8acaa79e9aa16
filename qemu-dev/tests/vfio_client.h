// As much of a vfio-user client as the tests need.
#pragma once

#include <string>

#include "qemu-dev/tests/driver.h"

namespace torusdrive::test {

// Every failure throws, and so does an answer that takes a minute.
class VfioClient : public Port {
 public:
  static constexpr uint32_t kBar = 0;
  static constexpr uint32_t kConfiguration = 7;

  enum class Caller : uint8_t { kThisProcess, kChildThatEnds };

  // Connects, and sends nothing.
  explicit VfioClient(const std::string& socket, Caller caller = Caller::kThisProcess);

  void Handshake();
  void Map(const Ram& ram, bool shared);
  void SetInterrupt(uint32_t vector, int eventfd);
  void ResetDevice();
  uint32_t ReadRegion(uint32_t region, uint64_t offset, uint32_t bytes);
  void WriteRegion(uint32_t region, uint64_t offset, uint32_t value, uint32_t bytes);

  uint32_t Read(uint64_t offset) override { return ReadRegion(kBar, offset, 4); }
  void Write(uint64_t offset, uint32_t value) override { WriteRegion(kBar, offset, value, 4); }
  bool Yield() override;

 private:
  // Returns the reply's body.
  Bytes Call(uint16_t command, const std::vector<uint32_t>& body, int fd = -1, size_t trim = 0);

  UniqueFd socket_;
  unsigned yields_ = 0;
};

}  // namespace torusdrive::test
