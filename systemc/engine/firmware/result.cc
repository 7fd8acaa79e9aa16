#include "systemc/engine/firmware/result.h"

#include <algorithm>

namespace torusdrive::engine {

void Result::CheckRoom(uint64_t samples, uint64_t room, const std::string& program) const {
  if (samples <= room / sample_bytes_) return;
  throw Fault(wire::Status::kResultTooLarge,
              "The result of {} has {} bytes, but the command has room for {}.", program,
              __uint128_t{samples} * sample_bytes_, room);
}

void Result::Reserve(uint64_t samples, const std::string& purpose) {
  region_ = job_.ports.pager.Map(Area::kPersistent, samples * sample_bytes_, purpose);
}

Address Result::Next(uint64_t samples) {
  const Address next = region_.value().fixed_address() + bytes_;
  bytes_ += samples * sample_bytes_;
  return next;
}

void Result::Return(Address sample) {
  if (region_) return job_.Move(Place::Cache(sample), Place::MainMemory(Next()), sample_bytes_);
  bytes_ = sample_bytes_;
  lone_.resize(bytes_);
  job_.Move(Place::Cache(sample), Place::Firmware(lone_.data()), bytes_);
}

uint32_t Result::Deliver(const std::vector<Output>& outputs) {
  uint64_t longest = 0;
  for (const Output& output : outputs) longest = std::max(longest, output.bytes);
  if (longest == 0) return 0;
  std::vector<uint8_t> padded(longest);
  const uint8_t* start =
      region_ ? job_.ports.main_memory.Map<uint8_t>(region_->fixed_address(), bytes_) : lone_.data();
  uint64_t done = 0;
  uint32_t checksum = 0;
  for (const auto& [to, bytes] : outputs) {
    const uint64_t part = std::min(bytes, bytes_ - done);
    if (region_ && part == bytes) {
      job_.Move(Place::MainMemory(region_->fixed_address() + done), to, bytes, &checksum);
    } else {
      std::fill_n(std::copy_n(start + done, part, padded.data()), bytes - part, 0);
      job_.Move(Place::Firmware(padded.data()), to, bytes, &checksum);
    }
    done += part;
  }
  return checksum;
}

}  // namespace torusdrive::engine
