#pragma once

// The messages between agents and their coordinator, and their bytes (wire.proto).

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/messages.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::platform {

/// Goes up only for a change that an older program would misread. New fields need none.
inline constexpr std::uint32_t protocol_version = 1;
inline constexpr Bytes most_message_bytes = 16_MiB;
inline constexpr Bytes most_log_chunk_bytes = 1_MiB;
inline constexpr Bytes most_history_chunk_bytes = 1_MiB;
inline constexpr std::size_t most_slices_per_chunk = 64;

/// The only message that a one-time key may send.
struct Enrol {
  PublicKey key;  ///< The agent's own, which it uses from then on.
  std::string hardware_id;

  bool operator==(const Enrol&) const = default;
};

struct Enrolled {
  bool operator==(const Enrolled&) const = default;
};

/// A piece of an attempt's output. An empty one asks how much is stored.
struct LogChunk {
  AttemptId attempt{};
  std::uint64_t offset = 0;
  std::string bytes;

  bool operator==(const LogChunk&) const = default;
};

struct LogAck {
  AttemptId attempt{};
  std::uint64_t stored = 0;  ///< The offset of the next chunk that is wanted.
  bool refused = false;      ///< No more is wanted.

  bool operator==(const LogAck&) const = default;
};

enum class StreamId : std::uint64_t {};

/// The next slices of a host's history (history/store.hpp). An empty one asks how much is stored.
struct HistoryChunk {
  StreamId stream{};
  Time after;  ///< Where the sender takes the coordinator's copy to end.
  std::vector<std::string> slices;
  std::string hardware_id;  ///< The channel fills it in. It tells a host from a clone that has its key.

  bool operator==(const HistoryChunk&) const = default;
};

struct HistoryAck {
  StreamId stream{};
  Time through;  ///< Where the copy ends.

  bool operator==(const HistoryAck&) const = default;
};

enum class SessionId : std::uint64_t {};

/// Run a command in an attempt's container. It is sent once, so that nothing is run twice. The agent then
/// sends `ExecOutput` again and again on a connection of its own, and each is answered with `ExecInput`.
struct ExecRequest {
  SessionId session{};
  AttemptId attempt{};
  std::vector<std::string> command;
  bool input = false;
  bool terminal = false;

  bool operator==(const ExecRequest&) const = default;
};

struct ExecOutput {
  SessionId session{};
  std::uint64_t offset = 0;
  std::string bytes;  ///< In log frames, or bare if there is a terminal.
  std::uint64_t input_taken = 0;
  // Either says that no output follows these bytes.
  std::optional<int> exit_code;
  std::string failure;

  bool operator==(const ExecOutput&) const = default;
};

struct ExecInput {
  SessionId session{};
  std::uint64_t output_taken = 0;
  std::string bytes;  ///< From `input_taken` on.
  bool ends = false;  ///< After these bytes.
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;
  bool closed = false;  ///< Nobody listens any more.

  bool operator==(const ExecInput&) const = default;
};

/// A request of the `wattle` command, as it would go to the control socket. Only a remote key may send one.
struct RemoteCall {
  std::uint64_t id = 0;
  std::string request;

  bool operator==(const RemoteCall&) const = default;
};

struct RemoteAnswer {
  std::uint64_t id = 0;
  std::string bytes;
  bool more = false;  ///< A long answer comes in pieces.

  bool operator==(const RemoteAnswer&) const = default;
};

/// Tells an admitted peer why its message was not accepted. The agent shows it.
struct Refusal {
  std::string reason;

  bool operator==(const Refusal&) const = default;
};

using ToCoordinator = std::variant<HostReport, Enrol, LogChunk, HistoryChunk, ExecOutput, RemoteCall>;
using ToAgent =
    std::variant<HostOrders, Enrolled, LogAck, Refusal, HistoryAck, ExecRequest, ExecInput, RemoteAnswer>;

std::string encode(const ToCoordinator& message, ClusterId cluster);
std::string encode(const ToAgent& message, ClusterId cluster);

// These refuse another version or cluster, and any value out of its bounds. Free text (a reason, a detail)
// comes out printable and cut to a bounded length.
Result<ToCoordinator> decode_to_coordinator(std::string_view bytes, ClusterId cluster);
Result<ToAgent> decode_to_agent(std::string_view bytes, ClusterId cluster);

}  // namespace wattle::platform
