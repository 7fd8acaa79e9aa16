// The Connect command's fields and data.
#pragma once

#include <variant>

#include "qemu-dev/fabrics/association.h"

namespace torusdrive::fabrics {

// The request, or its refusal. `nqn` is the drive's.
std::variant<Request, nvme::Completion> ReadConnect(const nvme::Command& command, const tcp::Bytes& data,
                                                    const std::string& nqn);

}  // namespace torusdrive::fabrics
