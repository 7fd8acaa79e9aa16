// Answers Prometheus and probes over HTTP. It runs on the main thread, so an answer shows that the drive
// serves.
//
// It is no library's server, since theirs give a thread to each client, and a few slow ones would fail the
// probes.
#pragma once

#include "qemu-dev/app/listener.h"
#include "qemu-dev/fabrics/subsystem.h"

namespace torusdrive::app {

class Monitor {
 public:
  // At the limit, the oldest goes.
  static constexpr size_t kMaxClients = 32;
  static constexpr size_t kMaxRequestBytes = 8192;

  Monitor(const tcp::Endpoint& endpoint, std::optional<uid_t> only_user, fabrics::Subsystem& subsystem)
      : listener_(endpoint, only_user), subsystem_(subsystem) {}

  const Listener& listener() const { return listener_; }
  void Watch(std::vector<pollfd>& sources) const;
  void Serve(const pollfd* sources);

 private:
  struct Client {
    UniqueFd fd;
    std::string request;
  };

  // Gives whether the client has more to send.
  bool Receive(Client& client);
  std::string Answer(const std::string& request);

  Listener listener_;
  fabrics::Subsystem& subsystem_;
  std::list<Client> clients_;
};

}  // namespace torusdrive::app
