// The SSD that the settings ask for: an image with its power supply, or a remote drive.
#pragma once

#include "qemu-dev/app/power.h"
#include "qemu-dev/app/settings.h"
#include "qemu-dev/remote/remote_ssd.h"

namespace torusdrive::app {

class Storage {
 public:
  // `on_power_cut` is the process's last deed.
  Storage(const Settings& settings, std::function<void()> on_power_cut) {
    if (settings.remote) {
      remote::RemoteSsd& remote = remote_.emplace(*settings.remote);
      ssd_ = &remote;
      uuid_ = remote.Uuid();
    } else {
      ssd::ImageFile& image = image_.emplace(settings.image, settings.image_bytes, settings.metadata);
      ssd_ = &power_.emplace(image_ssd_.emplace(image), settings.faults, std::move(on_power_cut)).ssd();
      uuid_ = image.Uuid();
    }
  }

  ssd::Ssd& ssd() { return *ssd_; }
  const std::array<uint8_t, 16>& uuid() const { return uuid_; }

  // Until then, a new image is removed if the start fails.
  void Commit() {
    if (image_) image_->Commit();
  }
  void CutPower(const faults::Fault& fault, const std::string& when) {
    if (power_) power_->Cut(fault, when);
  }
  void OnSignal() {
    if (power_) power_->OnSignal();
  }

 private:
  std::optional<ssd::ImageFile> image_;
  std::optional<ssd::ImageSsd> image_ssd_;
  std::optional<Power> power_;
  std::optional<remote::RemoteSsd> remote_;
  ssd::Ssd* ssd_ = nullptr;
  std::array<uint8_t, 16> uuid_{};
};

}  // namespace torusdrive::app
