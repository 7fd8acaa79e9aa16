#include "qemu-dev/app/monitor.h"

#include <fmt/core.h>

namespace torusdrive::app {
namespace {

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

void Monitor::Watch(std::vector<pollfd>& sources) const {
  for (const Client& client : clients_) sources.push_back({client.fd.get(), POLLIN, 0});
  sources.push_back(listener_.Source());
}

void Monitor::Serve(const pollfd* sources) {
  clients_.remove_if([&](Client& client) { return sources++->revents != 0 && !Receive(client); });
  if (sources->revents == 0) return;
  tcp::Endpoint peer;
  if (UniqueFd fd = listener_.Accept(peer); fd.valid()) clients_.push_back({std::move(fd), {}});
  if (clients_.size() > kMaxClients) clients_.pop_front();
}

bool Monitor::Receive(Client& client) {
  std::array<char, kMaxRequestBytes> buffer;
  const ssize_t bytes = recv(client.fd.get(), buffer.data(), buffer.size(), 0);
  if (bytes <= 0) return bytes < 0 && IsPassing(errno);
  client.request.append(buffer.data(), bytes);
  if (client.request.find("\r\n\r\n") == std::string::npos) return client.request.size() < kMaxRequestBytes;
  // It fits a new socket's buffer.
  const std::string answer = Answer(client.request);
  send(client.fd.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
  return false;
}

std::string Monitor::Answer(const std::string& request) {
  const std::string start = request.substr(0, request.find_first_of(" ?", std::strlen("GET ")));
  const std::string body = start == "GET /metrics"   ? Metrics(subsystem_.Survey())
                           : start == "GET /healthz" ? "ok\n"
                                                     : "";
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {}\r\nConnection: "
      "close\r\n\r\n{}",
      body.empty() ? "404 Not Found" : "200 OK", body.size(), body);
}

}  // namespace torusdrive::app
