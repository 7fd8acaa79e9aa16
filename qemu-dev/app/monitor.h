// An HTTP server for Prometheus and for probes. It asks the main thread, so an answer shows that the drive
// serves.
#pragma once

#include <memory>
#include <thread>

#include "qemu-dev/fabrics/subsystem.h"

namespace httplib {
class Server;
}

namespace torusdrive::app {

class Monitor {
 public:
  // Throws std::runtime_error if it cannot listen.
  Monitor(tcp::Endpoint endpoint, fabrics::Subsystem& subsystem, Mailbox& mailbox);
  ~Monitor();

  const tcp::Endpoint& endpoint() const { return endpoint_; }

 private:
  tcp::Endpoint endpoint_;
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace torusdrive::app
