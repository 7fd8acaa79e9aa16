// The drive as an NVMe/TCP subsystem. No socket blocks, and each gets one turn in a round.
#pragma once

#include "qemu-dev/app/port.h"
#include "qemu-dev/fabrics/subsystem.h"

namespace torusdrive::app {

class TcpPort : public Port {
 public:
  TcpPort(UniqueFd listener, fabrics::Subsystem& subsystem, Mailbox& mailbox);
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

  UniqueFd listener_;
  fabrics::Subsystem& subsystem_;
  Mailbox& mailbox_;
  std::list<Socket> sockets_;
  tcp::Bytes buffer_ = tcp::Bytes(size_t{256} << 10);
  fabrics::Clock::time_point wake_ = fabrics::Clock::time_point::max();
  // While the process has no descriptor to spare, the listener would always be ready.
  fabrics::Clock::time_point listen_from_;
};

}  // namespace torusdrive::app
