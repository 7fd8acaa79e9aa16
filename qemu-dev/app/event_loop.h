// The main thread's loop, and the signals that interrupt it.
#pragma once

#include "qemu-dev/app/port.h"
#include "qemu-dev/common/mailbox.h"

namespace torusdrive::app {

// Call it before any thread starts, so that only the loop's thread takes signals.
void PrepareSignals();

// Serves clients until SIGINT or SIGTERM, or until standard input closes if `exit_on_eof` is set.
// SIGUSR1 runs `on_user_signal`, between commands.
void RunEventLoop(Port& port, Mailbox& mailbox, bool exit_on_eof,
                  const std::function<void()>& on_user_signal);

}  // namespace torusdrive::app
