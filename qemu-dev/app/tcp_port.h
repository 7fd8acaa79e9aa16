// The drive as an NVMe/TCP subsystem. No socket blocks, and each gets one turn in a round.
#pragma once

#include "qemu-dev/app/monitor.h"
#include "qemu-dev/app/port.h"

namespace torusdrive::app {

class TcpPort : public Port {
 public:
  TcpPort(const tcp::Endpoint& endpoint, const std::optional<tcp::Endpoint>& metrics,
          std::optional<uid_t> only_user, fabrics::Subsystem& subsystem, Mailbox& mailbox);
  // Cancels the commands, and waits until the engine and the SSD have let go of them.
  ~TcpPort() override;

  std::string Greeting() const override;
  int Watch(std::vector<pollfd>& sources) override;
  void Serve(const pollfd* sources, bool letters) override;

 private:
  struct Socket {
    UniqueFd fd;
    fabrics::Link& link;
    bool closed_by_peer = false;
  };

  void Accept();
  void Receive(Socket& socket);
  // Gives whether the connection goes on.
  bool Send(Socket& socket);

  Listener listener_;
  std::optional<Monitor> monitor_;
  fabrics::Subsystem& subsystem_;
  Mailbox& mailbox_;
  std::list<Socket> sockets_;
  tcp::Bytes buffer_ = tcp::Bytes(size_t{256} << 10);
  fabrics::Clock::time_point wake_ = fabrics::Clock::time_point::max();
};

}  // namespace torusdrive::app
