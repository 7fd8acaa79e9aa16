// The thread that serves an SSD's submitted requests, in order.
#pragma once

#include <pthread.h>

#include <thread>
#include <utility>

#include "qemu-dev/common/job_queue.h"
#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::ssd {

class Worker {
 public:
  explicit Worker(std::function<wire::Status(const Request&)> perform)
      : thread_([this, perform = std::move(perform)] {
          pthread_setname_np(pthread_self(), "ssd");
          while (const auto job = jobs_.Pop()) job->second(perform(job->first));
        }) {}
  // Finishes the submitted requests.
  ~Worker() {
    jobs_.Close();
    thread_.join();
  }

  void Submit(Request request, Ssd::Done done) { jobs_.Push({std::move(request), std::move(done)}); }

 private:
  JobQueue<std::pair<Request, Ssd::Done>> jobs_;
  std::thread thread_;
};

}  // namespace torusdrive::ssd
