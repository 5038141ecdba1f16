#pragma once

// The `wattle` command's way to a coordinator on another machine: the agents' port, under a key of its own.

#include <memory>
#include <vector>

#include "platform/control.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::platform {

struct Credential {
  KeyPair keys;
  PublicKey coordinator;
  std::vector<Address> addresses;  ///< Whichever answers is asked.
};

Result<Credential> read_credential(const std::filesystem::path& path);
Result<> write_credential(const std::filesystem::path& path, const Credential& credential);

class RemoteControl {
 public:
  explicit RemoteControl(Credential credential);
  ~RemoteControl();

  /// Like `call_control`. The connection is kept for the next call.
  tl::expected<std::string, CallFailure> call(std::string_view request, Duration patience);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wattle::platform
