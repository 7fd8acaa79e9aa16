#include "qemu-dev/app/network_options.h"

#include <unistd.h>

namespace torusdrive::app {
namespace {

template <typename Read>
auto Named(const char* option, const Read& read) {
  try {
    return read();
  } catch (const std::exception& error) {
    throw std::invalid_argument(std::string(option) + ": " + error.what());
  }
}

}  // namespace

NetworkOptions::NetworkOptions(CLI::App& app) {
  const auto add = [&](const char* name, const char* type, std::optional<std::string>& value,
                       const char* help) {
    return app
        .add_option_function<std::string>(
            name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type)
        ->group("NVMe/TCP");
  };
  CLI::Option* const listen = add("--listen", "[[HOST:]PORT]", listen_,
                                  "Serve NVMe/TCP in place of --socket [default: 127.0.0.1:4420]")
                                  ->expected(0, 1)
                                  ->default_str("4420")
                                  ->excludes("--socket", "--socket-mode", "--socket-group", "--metadata");
  CLI::Option* const secret =
      add("--secret", "FILE", secret_, "Hosts must prove that they have this DH-HMAC-CHAP secret")
          ->needs(listen);
  add("--controller-secret", "FILE", controller_secret_, "The drive's own, for hosts that challenge it")
      ->needs(secret);
  app.add_flag("--insecure", insecure_, "Let anyone who reaches the address have the whole drive")
      ->group("NVMe/TCP")
      ->needs(listen)
      ->excludes(secret);
  add("--metrics", "[HOST:]PORT", metrics_, "Serve /metrics and /healthz over HTTP")->needs(listen);
  CLI::Option* const ssd = add("--ssd", "tcp:HOST:PORT[/NQN]", ssd_, "Use this drive in place of an image")
                               ->excludes("--image", "--size", "--metadata");
  add("--ssd-secret", "FILE", ssd_secret_, "The secret that it asks for")->needs(ssd);
  app.add_option("--ssd-host-nqn", host_nqn_, "The name by which it knows this host")
      ->type_name("NQN")
      ->group("NVMe/TCP")
      ->needs(ssd);
  app.add_flag("--ssd-unlocked", ssd_unlocked_,
               "Use it even if it has no means to keep a second emulator out")
      ->group("NVMe/TCP")
      ->needs(ssd);
}

void NetworkOptions::Apply(Settings& settings) const {
  ApplyFrontEnd(settings);
  ApplySsd(settings);
}

void NetworkOptions::ApplyFrontEnd(Settings& settings) const {
  if (!listen_) return;
  const tcp::Endpoint endpoint =
      Named("--listen", [&] { return tcp::Resolve(tcp::Endpoint::Parse(*listen_)); });
  if (!endpoint.IsLoopback() && !secret_ && !insecure_) {
    throw std::invalid_argument("--listen: other machines can reach " + endpoint.Text() +
                                "; give --secret FILE, which `torusdrive secret` makes, or else --insecure");
  }
  settings.listen = endpoint;
  if (!secret_ && !insecure_) settings.only_user = geteuid();
  if (secret_) {
    auth::Secrets& secrets = settings.secrets.emplace(auth::Secrets{auth::Secret::Read(*secret_), {}});
    if (controller_secret_) secrets.controller = auth::Secret::Read(*controller_secret_);
  }
  if (metrics_)
    settings.metrics = Named("--metrics", [&] { return tcp::Resolve(tcp::Endpoint::Parse(*metrics_)); });
}

void NetworkOptions::ApplySsd(Settings& settings) const {
  if (!ssd_) return;
  const std::string scheme = "tcp:";
  if (ssd_->rfind(scheme, 0) != 0)
    throw std::invalid_argument("--ssd: '" + *ssd_ + "' is not tcp:HOST:PORT[/NQN]");
  const size_t slash = ssd_->find('/');
  remote::Target& target = settings.remote.emplace();
  target.endpoint =
      Named("--ssd", [&] { return tcp::Endpoint::Parse(ssd_->substr(0, slash).substr(scheme.size())); });
  if (slash != std::string::npos) target.nqn = ssd_->substr(slash + 1);
  target.host_nqn = host_nqn_;
  target.may_be_unlocked = ssd_unlocked_;
  if (std::max(target.nqn.size(), host_nqn_.size()) > NVMF_NQN_SIZE)
    throw std::invalid_argument("--ssd: an NQN has at most 223 bytes");
  if (ssd_secret_) target.secret = auth::Secret::Read(*ssd_secret_);
  for (const faults::Fault& fault : settings.faults) {
    if (fault.kind == faults::Kind::kPowerCut)
      throw std::invalid_argument("--fault: a power cut needs an image, not --ssd");
  }
}

}  // namespace torusdrive::app
