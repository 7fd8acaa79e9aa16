// The samples of one run: the loaded registers, and a working copy of each that the program has written.
#pragma once

#include <map>

#include "systemc/firmware/request.h"

namespace torusdrive::firmware {

class WorkingCopies {
 public:
  WorkingCopies(Request& request, uint32_t key_id) : request_(request), key_id_(key_id) {}

  // A sample's present value. `loaded` is its register, or null if it has a working copy.
  Outcome Source(uint64_t id, Buffer& buffer, Register*& loaded) {
    loaded = nullptr;
    const auto copy = copies_.find(id);
    if (copy == copies_.end())
      TRY(request_.registers.Find({RegisterName::kSample, key_id_, static_cast<uint32_t>(id)}, loaded));
    return request_.pager.Find(request_, loaded != nullptr ? loaded->storage : copy->second, Access::kRead,
                               buffer);
  }

  // Where its next value goes: a working copy of so many bytes, which is its Source from now on.
  Outcome Target(uint64_t id, uint64_t bytes, Access access, Buffer& buffer) {
    Region& copy = copies_[id];
    if (!copy) TRY(request_.pager.Map(request_, Area::kPaged, bytes, "a working copy", copy));
    return request_.pager.Find(request_, copy, access, buffer);
  }

 private:
  Request& request_;
  const uint32_t key_id_;
  std::map<uint64_t, Region> copies_;  // In the paged area.
};

}  // namespace torusdrive::firmware
