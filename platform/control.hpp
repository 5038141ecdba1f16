#pragma once

// The local socket between the `wattle` command and the coordinator. A connection carries one line of
// request, and then the answer until it closes. The kernel says who is calling.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/fd.hpp"
#include "platform/poll.hpp"

namespace wattle::platform {

inline constexpr std::string_view default_control_socket = "/run/wattle/control.sock";
/// Goes up only for a change that an older program would misread.
inline constexpr int control_version = 1;

/// The largest job file, at its worst once escaped.
inline constexpr Bytes most_request_bytes = 8_MiB;

enum class CallId : std::uint64_t {};

struct Caller {
  std::uint32_t uid = 0;
  std::vector<std::uint32_t> groups;  ///< The primary one comes last.
};

struct Call {
  CallId id{};
  Caller caller;
  std::string request;
  bool too_large = false;  ///< Then `request` is empty.
};

/// It belongs to one thread, and never waits: a caller that stalls only loses its own connection.
class ControlServer {
 public:
  static Result<ControlServer> listen(const std::filesystem::path& path);
  ControlServer(ControlServer&&) noexcept = default;
  ~ControlServer();

  [[nodiscard]] std::vector<Watch> watches() const;
  /// Accepts, reads and writes what it can, and returns the requests that are now complete.
  std::vector<Call> serve(Time now);
  void answer(CallId call, std::string bytes, Time now);

 private:
  enum class Stage { reading, answering, writing };
  struct Connection {
    Fd fd;
    Caller caller;
    Stage stage = Stage::reading;
    std::string buffer;
    std::size_t written = 0;
    Time give_up;
    bool too_large = false;
  };

  ControlServer(std::filesystem::path path, Fd listener)
      : path_(std::move(path)), listener_(std::move(listener)) {}
  void accept_callers(Time now);
  /// Both return whether the connection lives on.
  bool read_request(Connection& connection);
  static bool write_answer(Connection& connection);

  std::filesystem::path path_;
  Fd listener_;
  std::map<CallId, Connection> connections_;
  CallId next_call_{};
};

struct CallFailure {
  Error error;
  bool may_have_arrived = false;
  bool for_good = false;  ///< Asking again would not help.
};

/// Sends one request and waits for the whole answer.
tl::expected<std::string, CallFailure> call_control(const std::filesystem::path& path,
                                                    std::string_view request, Duration patience);

}  // namespace wattle::platform
