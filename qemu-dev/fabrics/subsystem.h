// The drive as an NVM subsystem on a fabric. It admits each connection to a controller, and has no sockets.
// One thread makes all calls, and delivers the mailbox.
#pragma once

#include <list>
#include <memory>

#include "qemu-dev/auth/challenger.h"
#include "qemu-dev/common/mailbox.h"
#include "qemu-dev/fabrics/association.h"
#include "qemu-dev/fabrics/hosts.h"
#include "qemu-dev/nvme/identify.h"
#include "qemu-dev/tcp/endpoint.h"

namespace torusdrive::fabrics {

// A connection, on its way to being a queue.
struct Link {
  tcp::Connection connection;
  tcp::Endpoint local, peer;
  Clock::time_point opened;
  std::optional<Request> request;
  std::optional<auth::Challenger> challenger;
  bool attached = false;
  // It has shown all that the drive asks of a host.
  bool trusted = false;
};

struct Statistics {
  size_t connections = 0, controllers = 0;
  bool claimed = false;
  uint64_t failed_authentications = 0;
  std::vector<wire::Counters> hosts;
};

class Subsystem {
 public:
  static constexpr size_t kMaxLinks = 256;
  // For a new connection to become trusted.
  static constexpr std::chrono::seconds kPatience{10};

  Subsystem(Drive& drive, Mailbox& mailbox, nvme::Identity identity, std::optional<auth::Secrets> secrets);

  // At the limit, the oldest connection that is not trusted ends. If there is none, the new one has ended.
  Link& Open(const tcp::Endpoint& local, const tcp::Endpoint& peer, Clock::time_point now);
  void Close(Link& link);

  // Runs the commands that have come, and ends what has timed out. Gives the time of the next timeout.
  Clock::time_point Service(Clock::time_point now);
  // With no link open, it may be destroyed once this holds after a Service.
  bool Idle() const { return associations_.empty(); }

  std::string Nqn() const { return identity_.Nqn(); }
  Statistics Survey();

 private:
  void Dispatch(Link& link, const nvme::Command& command, Clock::time_point now);
  nvme::Completion Connect(Link& link, const nvme::Command& command, Clock::time_point now);
  nvme::Status Authenticate(Link& link, const nvme::Command& command, Clock::time_point now);
  nvme::Status CheckIoQueue(const Request& request) const;
  nvme::Status Attach(Link& link, const Request& request, Clock::time_point now);
  uint16_t NewControllerId();
  Association* AssociationOf(const Link& link) const;

  Mailbox& mailbox_;
  nvme::Identity identity_;
  std::optional<auth::Secrets> secrets_;
  Hosts hosts_;
  std::list<Link> links_;
  std::map<uint16_t, std::unique_ptr<Association>> associations_;
  uint16_t last_controller_ = 0;
  uint64_t authentication_messages_ = 0, failed_authentications_ = 0;
};

}  // namespace torusdrive::fabrics
