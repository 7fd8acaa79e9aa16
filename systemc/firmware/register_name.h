// The name of a virtual register, which is the paper's VR number.
#pragma once

#include <cstdint>
#include <tuple>

#include "systemc/protocol/text.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::firmware {

struct RegisterName {
  static constexpr wire::RegisterType kSample = wire::RegisterType::kComputeOnRead;

  // The two types of sample name the same registers.
  RegisterName(wire::RegisterType type, uint32_t key_id, uint32_t data_id)
      : type(type == wire::RegisterType::kComputeOnWrite ? kSample : type),
        key_id(key_id),
        data_id(data_id) {}
  explicit RegisterName(const wire::Descriptor& d) : RegisterName(d.type, d.key_id, d.data_id) {}

  // UnpackNTT is the BKNTT of its own key set.
  bool IsBkntt() const {
    return type == wire::RegisterType::kKey && (data_id == wire::kBknttId || data_id == wire::kUnpackNttId);
  }
  bool IsKnownKey() const {
    return type == wire::RegisterType::kKey && data_id >= wire::kBknttId && data_id <= wire::kPackKskId;
  }

  // For example "sample 3 of key set 0".
  Text Words() const {
    constexpr const char* kKeys[] = {"BKNTT", "KSK", "PrvKSKNTT", "UnpackNTT", "PackKSK"};
    if (IsKnownKey()) return Text("{} of key set {}", kKeys[data_id - wire::kBknttId], key_id);
    constexpr const char* kTypes[] = {"program", "test vector", "key", "sample"};
    return Text("{} {} of key set {}", kTypes[static_cast<size_t>(type)], data_id, key_id);
  }

  // The registers of one key set are neighbours.
  bool operator<(const RegisterName& other) const {
    return std::tie(key_id, type, data_id) < std::tie(other.key_id, other.type, other.data_id);
  }

  wire::RegisterType type;
  uint32_t key_id;
  uint32_t data_id;
};

}  // namespace torusdrive::firmware
