#include "qemu-dev/nvme/features.h"

#include <algorithm>
#include <array>

#include "qemu-dev/nvme/health.h"

namespace torusdrive::nvme {
namespace {

constexpr uint32_t kSave = 1U << 31;
constexpr uint32_t kUnderThreshold = 1U << 20;
constexpr uint32_t kAllSensors = 0xFU << 16;

// What Get Features reports as a feature's capabilities.
constexpr uint32_t kPerNamespace = 1U << 1;
constexpr uint32_t kChangeable = 1U << 2;

// Masks are of CDW11.
struct Feature {
  uint8_t id;
  uint32_t initial;
  uint32_t settable;
  uint32_t unsupported;  // Setting one of these is an error.
  uint32_t selector;
};

constexpr std::array<Feature, 10> kFeatures{{
    {NVME_FEAT_FID_ARBITRATION, 0, 0xFFFFFF07, 0, 0},
    {NVME_FEAT_FID_POWER_MGMT, 0, 0xE0, 0x1F, 0},  // There is one power state.
    {NVME_FEAT_FID_TEMP_THRESH, kWarningKelvin, 0xFFFF, 0, 0x3F0000},
    {NVME_FEAT_FID_ERR_RECOVERY, 0, 0xFFFF, 1U << 16, 0},  // Deallocated blocks never give an error.
    {NVME_FEAT_FID_VOLATILE_WC, 1, 1, 0, 0},
    {NVME_FEAT_FID_NUM_QUEUES, 0, 0, 0, 0},
    {NVME_FEAT_FID_IRQ_COALESCE, 0, 0xFFFF, 0, 0},
    {NVME_FEAT_FID_IRQ_CONFIG, 0, 1U << 16, 0, 0xFFFF},
    {NVME_FEAT_FID_WRITE_ATOMIC, 0, 1, 0, 0},
    {NVME_FEAT_FID_ASYNC_EVENT, 0, 0xFF, 0, 0},
}};

const Feature* Find(uint32_t id) {
  const auto* const feature =
      std::find_if(kFeatures.begin(), kFeatures.end(), [id](const Feature& row) { return row.id == id; });
  return feature == kFeatures.end() ? nullptr : feature;
}

bool IsPerNamespace(const Feature& feature) { return feature.id == NVME_FEAT_FID_ERR_RECOVERY; }

Status Check(const Feature& feature, uint32_t nsid, uint32_t selector) {
  if (nsid != kNamespaceId && nsid != NVME_NSID_NONE && nsid != NVME_NSID_ALL)
    return Status::kInvalidNamespace;
  if (feature.id == NVME_FEAT_FID_TEMP_THRESH && selector != 0 && selector != kUnderThreshold) {
    return Status::kInvalidField;
  }
  if (feature.id == NVME_FEAT_FID_IRQ_CONFIG && selector >= kInterruptVectors) return Status::kInvalidField;
  return Status::kSuccess;
}

}  // namespace

Completion Features::Get(const Command& command) const {
  const Feature* const feature = Find(Bits(command.cdw10, 0, 8));
  if (feature == nullptr) return {Status::kInvalidField};
  const uint32_t selector = command.cdw11 & feature->selector;
  if (const Status status = Check(*feature, command.nsid, selector); Failed(status)) return {status};
  switch (Bits(command.cdw10, 8, 3)) {
    case NVME_GET_FEATURES_SEL_CURRENT:
      return {Status::kSuccess, Current({feature->id, selector})};
    case NVME_GET_FEATURES_SEL_DEFAULT:
    case NVME_GET_FEATURES_SEL_SAVED:
      return {Status::kSuccess, Default({feature->id, selector})};
    case NVME_GET_FEATURES_SEL_SUPPORTED:
      return {Status::kSuccess, kChangeable | (IsPerNamespace(*feature) ? kPerNamespace : 0)};
    default:
      return {Status::kInvalidField};
  }
}

Completion Features::Set(const Command& command, bool has_io_queues) {
  const Feature* const feature = Find(Bits(command.cdw10, 0, 8));
  if (feature == nullptr) return {Status::kInvalidField};
  uint32_t selector = command.cdw11 & feature->selector;
  // The composite temperature is the only sensor.
  if ((selector & kAllSensors) == kAllSensors) selector &= ~kAllSensors;
  if (const Status status = Check(*feature, command.nsid, selector); Failed(status)) return {status};
  if (command.nsid == kNamespaceId && !IsPerNamespace(*feature)) return {Status::kFeatureNotPerNamespace};
  if ((command.cdw10 & kSave) != 0) return {Status::kFeatureNotSaveable};
  if ((command.cdw11 & feature->unsupported) != 0) return {Status::kInvalidField};

  if (feature->id == NVME_FEAT_FID_NUM_QUEUES) {
    if (has_io_queues) return {Status::kCommandSequenceError};
    if (Bits(command.cdw11, 0, 16) == 0xFFFF || Bits(command.cdw11, 16, 16) == 0xFFFF) {
      return {Status::kInvalidField};
    }
    return {Status::kSuccess, queue_counts_};
  }
  changed_[{feature->id, selector}] = selector | (command.cdw11 & feature->settable);
  return {};
}

uint32_t Features::Current(Key key) const {
  if (const auto value = changed_.find(key); value != changed_.end()) return value->second;
  return Default(key);
}

uint32_t Features::Default(Key key) const {
  const auto [id, selector] = key;
  if (id == NVME_FEAT_FID_NUM_QUEUES) return queue_counts_;
  const Feature* const feature = Find(id);
  const bool under_threshold = id == NVME_FEAT_FID_TEMP_THRESH && selector == kUnderThreshold;
  return selector | (feature == nullptr || under_threshold ? 0 : feature->initial);
}

bool Features::WriteCacheEnabled() const { return Current({NVME_FEAT_FID_VOLATILE_WC, 0}) != 0; }

bool Features::TemperatureAlarm() const {
  return kTemperatureKelvin >= Bits(Current({NVME_FEAT_FID_TEMP_THRESH, 0}), 0, 16) ||
         kTemperatureKelvin <= Bits(Current({NVME_FEAT_FID_TEMP_THRESH, kUnderThreshold}), 0, 16);
}

bool Features::TemperatureEventsEnabled() const {
  return (Current({NVME_FEAT_FID_ASYNC_EVENT, 0}) & NVME_SMART_CRIT_TEMPERATURE) != 0;
}

}  // namespace torusdrive::nvme
