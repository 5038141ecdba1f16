#pragma once

#include <map>

#include "core/error.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::coordinator {

/// Carries the bytes of each `wattle exec` between its user and its host. Both ends poll, and name how far
/// they have come, so a repeated call repeats nothing. It holds a bounded piece of each stream, in memory
/// only.
class ExecSessions {
 public:
  static constexpr std::size_t most_per_user = 16;
  static constexpr std::size_t most_buffered = 256 << 10;
  static constexpr Duration patience = 30s;

  struct FromUser {
    std::uint64_t output_taken = 0;
    std::uint64_t input_offset = 0;
    std::string input;
    bool input_ends = false;
    std::uint16_t rows = 0;
    std::uint16_t columns = 0;
  };
  struct ToUser {
    std::uint64_t input_taken = 0;
    std::string output;
    std::optional<int> exit_code;  ///< Only once all the output has been taken.
  };

  Result<> open(platform::SessionId id, std::uint32_t uid, HostId host, Time now);
  Result<ToUser> on_user(platform::SessionId id, std::uint32_t uid, const FromUser& call, Time now);
  platform::ExecInput on_host(HostId host, const platform::ExecOutput& output, Time now);

 private:
  /// The part of a stream that has been written and not yet taken.
  struct Window {
    std::uint64_t start = 0;
    std::string bytes;

    [[nodiscard]] std::uint64_t end() const { return start + bytes.size(); }
    /// Returns whether it now holds, or has held, all of them.
    bool write(std::uint64_t offset, std::string_view more);
    void take(std::uint64_t through);
  };
  struct Session {
    std::uint32_t uid = 0;
    HostId host{};
    Time user_seen;
    Time host_seen;
    Window input;
    Window output;
    bool input_ends = false;
    std::uint16_t rows = 0;
    std::uint16_t columns = 0;
    std::optional<int> exit_code;
    std::string failure;
  };

  void forget_abandoned(Time now);

  std::map<platform::SessionId, Session> sessions_;
};

}  // namespace wattle::coordinator
