#include "qemu-dev/app/monitor.h"

#include <fmt/core.h>
#include <httplib.h>

#include <future>

namespace torusdrive::app {
namespace {

constexpr std::chrono::seconds kPatience{2};

std::string Metrics(const fabrics::Statistics& all) {
  using C = wire::Counters;
  std::string text;
  const auto add = [&](std::string_view name, const char* help, auto value) {
    const bool counts = name.size() > 6 && name.substr(name.size() - 6) == "_total";
    text += fmt::format("# HELP torusdrive_{0} {1}\n# TYPE torusdrive_{0} {2}\ntorusdrive_{0} {3}\n", name,
                        help, counts ? "counter" : "gauge", value);
  };
  const auto sum = [&](uint64_t C::*field) {
    double total = 0;
    for (const C& host : all.hosts) total += static_cast<double>(host.*field);
    return total;
  };
  const double clock_hz = all.hosts.empty() ? 1 : static_cast<double>(all.hosts[0].clock_hz);
  add("connections", "TCP connections.", all.connections);
  add("controllers", "Controllers that hosts have.", all.controllers);
  add("claimed", "1 while a host has the store open.", all.claimed ? 1 : 0);
  add("authentication_failures_total", "Failed authentications.", all.failed_authentications);
  add("commands_total", "I/O commands.", sum(&C::commands));
  add("bootstraps_total", "Bootstraps.", sum(&C::bootstraps));
  add("device_seconds_total", "Device time, modelled.", sum(&C::cycles) / clock_hz);
  add("energy_joules_total", "Energy, modelled.", sum(&C::energy_microjoules) / 1e6);
  add("page_outs_total", "Samples paged out.", sum(&C::page_outs));
  add("memory_bytes", "The board's memory in use.", sum(&C::memory_used));
  return text;
}

}  // namespace

Monitor::Monitor(tcp::Endpoint endpoint, fabrics::Subsystem& subsystem, Mailbox& mailbox)
    : endpoint_(std::move(endpoint)), server_(std::make_unique<httplib::Server>()) {
  const auto answer = [&subsystem, &mailbox](const httplib::Request& request, httplib::Response& response) {
    const auto promise = std::make_shared<std::promise<fabrics::Statistics>>();
    std::future<fabrics::Statistics> statistics = promise->get_future();
    mailbox.Post([promise, &subsystem] { promise->set_value(subsystem.Survey()); });
    if (statistics.wait_for(kPatience) != std::future_status::ready) {
      response.status = 503;
    } else {
      response.set_content(request.path == "/metrics" ? Metrics(statistics.get()) : "ok\n",
                           "text/plain; version=0.0.4");
    }
  };
  server_->Get("/metrics", answer).Get("/healthz", answer);
  server_->set_read_timeout(kPatience)
      .set_keep_alive_timeout(1)
      .set_keep_alive_max_count(1)
      .set_payload_max_length(0);
  // Its default would let a second process share the port.
  server_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  const int port = endpoint_.port == 0 ? server_->bind_to_any_port(endpoint_.host)
                   : server_->bind_to_port(endpoint_.host, endpoint_.port) ? endpoint_.port
                                                                           : -1;
  if (port < 0) throw std::runtime_error("--metrics: cannot listen on " + endpoint_.Text());
  endpoint_.port = port;
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // Until then, stopping it does nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

Monitor::~Monitor() {
  server_->stop();
  thread_.join();
}

}  // namespace torusdrive::app
