// Who gets a drive on the network: the users of a loopback listener, the holders of a secret, and the
// emulators of a remote SSD.
#include <gmock/gmock.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <thread>

#include "qemu-dev/app/listener.h"
#include "qemu-dev/remote/remote_ssd.h"
#include "qemu-dev/tests/blocks.h"
#include "qemu-dev/tests/process.h"

namespace torusdrive::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

// 32 zero bytes and their checksum.
constexpr const char* kSecret = "DHHC-1:00:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACtVQoZ:\n";

// A user that is not root, and whose sockets this process can make.
uid_t PlainUser() { return geteuid() == 0 ? 4242 : geteuid(); }

// A socket belongs to the user as whom its thread makes files.
template <typename Work>
auto As(uid_t user, const Work& work) {
  struct Restore {
    ~Restore() { setfsuid(geteuid()); }
  } const restore;
  setfsuid(user);
  return work();
}

bool Accepts(app::Listener& listener) {
  pollfd source = listener.Source();
  EXPECT_EQ(poll(&source, 1, 10'000), 1);
  tcp::Endpoint peer;
  return listener.Accept(peer).valid();
}

struct Server {
  explicit Server(std::vector<std::string> arguments, const std::string& port = "0")
      : process([&] {
          arguments.insert(arguments.end(), {"--listen", port, "--fidelity", "native", "--exit-on-eof"});
          return arguments;
        }()) {
    const std::string line = process.ReadLine(), start = "listening on tcp:";
    if (line.rfind(start, 0) != 0) throw std::runtime_error(process.Errors());
    target.endpoint = tcp::Endpoint::Parse(line.substr(start.size(), line.size() - start.size() - 1));
    target.host_nqn = "nqn.test";
  }
  std::string Address() const { return "tcp:" + target.endpoint.Text(); }

  Process process;
  remote::Target target;
};

TEST(Loopback, AListenerAdmitsItsUserAndNoOther) {
  for (const auto& [user, admitted] : {std::pair<std::optional<uid_t>, bool>{PlainUser(), true},
                                       {PlainUser() + 1, false},
                                       {std::nullopt, true}}) {
    app::Listener listener({"127.0.0.1", 0}, user);
    const tcp::Endpoint endpoint = listener.endpoint();
    const UniqueFd client = As(PlainUser(), [&] { return tcp::Dial(endpoint, 10s); });
    EXPECT_EQ(Accepts(listener), admitted);
  }
}

TEST(Loopback, RootIsAdmittedAndAClosedSocketDoesNotPassForRoots) {
  app::Listener listener({"127.0.0.1", 0}, PlainUser() + 1);
  const tcp::Endpoint endpoint = listener.endpoint();
  const UniqueFd own = tcp::Dial(endpoint, 10s);
  EXPECT_EQ(Accepts(listener), geteuid() == 0);
  As(PlainUser(), [&] { return tcp::Dial(endpoint, 10s); });
  EXPECT_FALSE(Accepts(listener));
}

TEST(Loopback, TheEmulatorAdmitsAnotherUserOnlyWithASecretOrIfInsecure) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can connect as another user";
  const TemporaryFolder folder;
  std::ofstream(folder / "secret") << kSecret;
  ASSERT_EQ(chmod((folder / "secret").c_str(), 0600), 0);
  const auto discover = [](const Server& server) {
    return As(PlainUser(), [&] { return remote::Discover(server.target); });
  };
  const Server plain({});
  EXPECT_THROW(discover(plain), std::runtime_error);
  EXPECT_THAT(plain.process.Errors(), HasSubstr("user 4242 is refused"));
  EXPECT_NO_THROW(discover(Server({"--insecure"})));
  EXPECT_NO_THROW(discover(Server({"--secret", folder / "secret"})));
}

TEST(SecretFile, IsRefusedIfOthersCanReadOrChangeIt) {
  const TemporaryFolder folder;
  const std::string path = folder / "secret";
  std::ofstream(path) << kSecret;
  for (const mode_t mode : {0640, 0604, 0620, 0602}) {
    ASSERT_EQ(chmod(path.c_str(), mode), 0);
    EXPECT_THAT([&] { auth::Secret::Read(path); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("chmod 600")));
  }
  ASSERT_EQ(chmod(path.c_str(), 0400), 0);
  EXPECT_NO_THROW(auth::Secret::Read(path));
}

TEST(SecretFile, MayBeOpenToOthersOnlyOnAContainersMount) {
  const std::pair<auth::FileAccess, bool> cases[] = {
      {{0600, 1000, true, false}, true}, {{0440, 0, true, false}, true},  {{0644, 0, true, true}, true},
      {{0444, 0, true, false}, false},   {{0440, 0, false, true}, false}, {{0644, 1000, true, true}, false}};
  for (const auto& [access, is_private] : cases)
    EXPECT_EQ(access.IsPrivate(), is_private) << std::oct << access.mode;
}

class RemoteSsd : public testing::Test {
 protected:
  // The target comes back on the same port.
  void RestartTarget() {
    const std::string port = std::to_string(server->target.endpoint.port);
    server.reset();
    server = std::make_unique<Server>(arguments, port);
  }

  TemporaryFolder folder;
  const std::vector<std::string> arguments{"--image", folder / "image", "--size", "16M"};
  std::unique_ptr<Server> server = std::make_unique<Server>(arguments);
  Blocks block = Blocks::Random(1, 1);
};

TEST_F(RemoteSsd, ASecondEmulatorIsRefusedUntilTheFirstHasCrashed) {
  Server first({"--ssd", server->Address()});
  Process second({"--socket", folder / "socket", "--ssd", server->Address()});
  ASSERT_EQ(second.ReadLine(), "");
  EXPECT_EQ(second.Wait(), 1);
  EXPECT_THAT(second.Errors(), HasSubstr("in use by another emulator"));
  first.process.Stop(SIGKILL);
  EXPECT_NO_THROW(Server({"--ssd", server->Address()}));
}

TEST_F(RemoteSsd, AnIdleEmulatorTakesTheClaimAgainWhenTheTargetIsBack) {
  remote::RemoteSsd ssd(server->target);
  block.WriteTo(ssd, 3, true);
  RestartTarget();
  remote::Target named = server->target;
  named.nqn = remote::Discover(named);
  remote::RemoteDrive other = remote::RemoteDrive::Connect(named);
  const auto write_until_refused = [&] {
    for (int i = 0; i < 400; ++i, std::this_thread::sleep_for(50ms)) other.Zero({9, 1});
  };
  EXPECT_THROW(write_until_refused(), remote::InUse);
  EXPECT_TRUE(Blocks::From(ssd, 3, 1).data == block.data);
}

TEST_F(RemoteSsd, AnEmulatorThatHasLostItToAnotherNeverWritesAgain) {
  Server first({"--ssd", server->Address()});
  remote::RemoteSsd through_first(first.target);
  first.process.Signal(SIGSTOP);
  RestartTarget();
  {
    remote::RemoteSsd second(server->target);
    block.WriteTo(second, 3, true);
    first.process.Signal(SIGCONT);
    EXPECT_EQ(through_first.Perform({ssd::Operation::kDeallocate, {{3, 1}}}), wire::Status::kWriteFault);
  }
  EXPECT_EQ(through_first.Perform({ssd::Operation::kDeallocate, {{3, 1}}}), wire::Status::kWriteFault);
  EXPECT_THAT(first.process.Errors(), HasSubstr("another host has taken the SSD"));
  remote::RemoteSsd third(server->target);
  EXPECT_TRUE(Blocks::From(third, 3, 1).data == block.data);
}

}  // namespace
}  // namespace torusdrive::test
