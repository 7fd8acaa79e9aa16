// A front end, as the main thread's loop sees it.
#pragma once

#include <poll.h>

#include <string>
#include <vector>

namespace torusdrive::app {

class Port {
 public:
  virtual ~Port() = default;

  // What to print once it is ready.
  virtual std::string Greeting() const = 0;
  // Appends what to wait for. Gives the milliseconds after which to serve it anyway, or -1.
  virtual int Watch(std::vector<pollfd>& sources) = 0;
  // Takes its part of the sources, and delivers the mailbox if letters wait.
  virtual void Serve(const pollfd* sources, bool letters) = 0;
};

}  // namespace torusdrive::app
