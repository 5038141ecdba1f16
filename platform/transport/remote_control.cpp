#include "platform/transport/remote_control.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <list>

#include "platform/clock.hpp"
#include "platform/transport/connection.hpp"
#include "platform/transport/token.hpp"
#include "platform/transport/versioned_file.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::platform {
namespace {

/// Its lines are the secret key, the coordinator's public key, and the addresses with spaces between them.
constexpr FileKind credential_file{.name = "wattle-remote-key", .lines = 3};
constexpr Duration connect_time = 5s;
constexpr Duration takeover_time = 12s;

std::string listed(const std::vector<Address>& addresses) {
  std::vector<std::string> texts;
  std::ranges::transform(addresses, std::back_inserter(texts),
                         [](const Address& address) { return to_text(address); });
  return fmt::format("{}", fmt::join(texts, " "));
}

}  // namespace

Result<Credential> read_credential(const std::filesystem::path& path) {
  const auto unusable = [&](std::string cause) {
    return fail("cannot use the key in " + printable(path.native()), std::move(cause),
                "ask an operator for one from `wattle key add`");
  };
  // A secret in place of the path must not be quoted, also where it is too long to be looked up.
  if (parse_token(path.native()))
    return fail("that is a host's join token, and not the name of a key's file", "",
                "give it to `wattle join`, or ask an operator for a key from `wattle key add`");
  if (std::error_code ignored; path.native().find(credential_file.name) != std::string::npos &&
                               !std::filesystem::exists(path, ignored))
    return fail("that is a key's text, and not the name of its file", "", "save it in a file, and name that");
  if (!may_exist(path))
    return fail("there is no key file " + printable(path.native()), "", "check --key or WATTLE_KEY");
  const auto lines = read_versioned_file(path, credential_file);
  if (!lines) return ::access(path.c_str(), R_OK) == 0 ? unusable(lines.error().cause) : fail(lines.error());
  const auto keys = parse_secret(lines->at(0));
  const auto coordinator = parse_public_key(lines->at(1));
  if (!keys || !coordinator) return unusable("it is damaged");
  Credential credential{*keys, *coordinator};
  for (const std::string_view word : split(lines->at(2), ' ')) {
    const auto address = parse_address(word);
    if (!address) return unusable(address.error().what);
    credential.addresses.push_back(*address);
  }
  return credential;
}

Result<> write_credential(const std::filesystem::path& path, const Credential& credential) {
  // The file is replaced, but a link to it must stay a link, and its owner must keep it.
  std::error_code ignored;
  const std::filesystem::path file = may_exist(path) ? std::filesystem::canonical(path, ignored) : path;
  struct stat before {};
  const bool was_there = ::stat(file.c_str(), &before) == 0;
  auto written = write_versioned_file(
      file, credential_file,
      {secret_to_text(credential.keys), to_text(credential.coordinator), listed(credential.addresses)});
  if (written && was_there) std::ignore = ::lchown(file.c_str(), before.st_uid, before.st_gid);
  return written;
}

struct RemoteControl::Impl {
  Credential credential;
  zmq::context_t context;
  std::list<Dialer> dialers;
  std::uint64_t calls = 0;

  [[nodiscard]] tl::unexpected<CallFailure> silence(std::string cause, bool may_have_arrived) const {
    return tl::unexpected(
        CallFailure{{"no answer from a coordinator at " + listed(credential.addresses), std::move(cause),
                     "check that it runs, and the addresses in the last line of the key's file"},
                    may_have_arrived});
  }
  static tl::unexpected<CallFailure> refusal() {
    return tl::unexpected(CallFailure{.error = {"the coordinator refuses this key",
                                                "it is revoked or replaced", "ask an operator for another"},
                                      .for_good = true});
  }

  void dial() {
    for (const Address& address : credential.addresses) {
      Dialer& dialer = dialers.emplace_back(context, address, credential.coordinator, credential.keys);
      dialer.socket().set(zmq::sockopt::immediate, true);
      dialer.dial();
    }
  }

  tl::expected<Dialer*, CallFailure> send(const std::string& bytes, Time deadline) {
    if (dialers.empty()) dial();
    std::string cause = "it cannot be reached";
    while (now() < deadline) {
      std::vector<Watch> watches;
      for (Dialer& dialer : dialers) {
        while (const auto event = dialer.next_event()) {
          if (event == Dialer::Event::key_refused) return refusal();
          if (event == Dialer::Event::handshake_failed)
            cause = "the handshake fails, so it may be another cluster's";
        }
        if (send_frames(dialer.socket(), {bytes})) return &dialer;
        std::ranges::copy(dialer.watches(true), std::back_inserter(watches));
      }
      poll(watches, deadline);
    }
    return silence(cause, false);
  }

  tl::expected<std::string, CallFailure> receive(Dialer& dialer, Time deadline) const {
    for (std::string answer; now() < deadline;) {
      if (const auto frames = receive_frames(dialer.socket()); !frames.empty()) {
        const auto message =
            decode_to_agent(frames.front().to_string_view(), cluster_id(credential.coordinator));
        if (!message) return silence(describe(message.error()), true);
        if (std::holds_alternative<Refusal>(*message)) return refusal();
        const auto* piece = std::get_if<RemoteAnswer>(&*message);
        if (piece == nullptr || piece->id != calls) continue;
        answer += piece->bytes;
        if (!piece->more) return answer;
        continue;
      }
      if (dialer.next_event() == Dialer::Event::cut) return silence("it closed the connection", true);
      std::vector<Watch> watches = dialer.watches();
      poll(watches, deadline);
    }
    return silence("it is silent", true);
  }
};

RemoteControl::RemoteControl(Credential credential) : impl_(std::make_unique<Impl>(std::move(credential))) {}
RemoteControl::~RemoteControl() = default;

tl::expected<std::string, CallFailure> RemoteControl::call(std::string_view request, Duration patience) {
  const std::string bytes =
      encode(RemoteCall{++impl_->calls, std::string(request)}, cluster_id(impl_->credential.coordinator));
  try {
    const Duration to_connect = impl_->credential.addresses.size() > 1 ? takeover_time : connect_time;
    auto answer = impl_->send(bytes, now() + std::min(patience, to_connect)).and_then([&](Dialer* dialer) {
      return impl_->receive(*dialer, now() + patience);
    });
    // A leader that has frozen still seems connected.
    if (!answer) impl_->dialers.clear();
    return answer;
  } catch (const zmq::error_t& error) {
    impl_->dialers.clear();
    return impl_->silence(error.what(), false);
  }
}

}  // namespace wattle::platform
