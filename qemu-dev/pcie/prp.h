// Moves a command's data through its physical region pages (PRPs), and its metadata through its metadata
// pointer. Each fault is logged.
#pragma once

#include "qemu-dev/nvme/command.h"
#include "qemu-dev/pcie/guest_memory.h"

namespace torusdrive::pcie {

// `bytes` is the whole length of the data, since that decides whether PRP2 is a page or a list.
nvme::Status ReadPrps(const GuestMemory& memory, const nvme::Command& command, uint8_t* data, size_t bytes);
nvme::Status WritePrps(const GuestMemory& memory, const nvme::Command& command, const uint8_t* data,
                       size_t bytes);
nvme::Status CheckWritablePrps(const GuestMemory& memory, const nvme::Command& command, size_t bytes);

nvme::Status ReadMetadata(const GuestMemory& memory, const nvme::Command& command, uint8_t* data,
                          size_t bytes);
nvme::Status WriteMetadata(const GuestMemory& memory, const nvme::Command& command, const uint8_t* data,
                           size_t bytes);
nvme::Status CheckWritableMetadata(const GuestMemory& memory, const nvme::Command& command, size_t bytes);

}  // namespace torusdrive::pcie
