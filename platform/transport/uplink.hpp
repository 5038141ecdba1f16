#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/poll.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::platform {

struct UplinkOptions {
  std::filesystem::path state_folder;
  std::optional<Address> coordinator;  ///< In place of the identity's, if the coordinator has moved.
  std::string hardware_id;
  Duration patience = 5s;  ///< After this long without an answer, it is in trouble.
  /// In place of both. Only the one that leads listens, so each is dialled at all times.
  std::vector<Address> coordinators;
};

/// A connection for logs, history or `exec`, so that they never delay a report. One thread uses it at a time.
/// It speaks as whoever the host is at each call, so it outlasts a change of key or of cluster.
class LogChannel {
 public:
  LogChannel(LogChannel&& other) noexcept;
  ~LogChannel();

  /// Waits for the answer. After an error, the next call connects afresh.
  Result<LogAck> send(const LogChunk& chunk, Duration patience = 5s);
  Result<HistoryAck> send_history(HistoryChunk chunk, Duration patience = 5s);
  Result<ExecInput> send_output(const ExecOutput& output, Duration patience = 5s);
  /// Whether the last error was the coordinator's refusal, as from one that is too old to know the message.
  [[nodiscard]] bool was_refused() const;

  /// One more, with a connection of its own. Any thread may call this.
  [[nodiscard]] LogChannel another() const;

 private:
  friend class Uplink;
  struct Impl;
  explicit LogChannel(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

/// The agent's end. It belongs to the loop's thread, and never waits for the network.
class Uplink {
 public:
  /// Fails without an identity. It does not need the coordinator to be up.
  static Result<Uplink> open(const UplinkOptions& options);
  Uplink(Uplink&& other) noexcept;
  /// Gives a last report a moment to leave.
  ~Uplink();

  [[nodiscard]] const std::string& host_name() const;
  [[nodiscard]] const Address& coordinator() const;

  /// Only the newest report waits for a connection, or for an answer.
  void send(const HostReport& report, Time now);

  // Ask for both before each poll, and call `receive` after it.
  [[nodiscard]] std::vector<Watch> watches() const;
  [[nodiscard]] Time next_wake() const;
  /// Reconnects as needed, and returns the orders that have come.
  std::vector<HostOrders> receive(Time now);
  /// Those that `receive` has met since the last call.
  std::vector<ExecRequest> take_exec_requests();

  /// Why the coordinator is not answering; nothing while it is. Its text changes only when the cause does.
  [[nodiscard]] const std::optional<Error>& trouble() const;

  /// The channel may outlive the uplink.
  [[nodiscard]] LogChannel log_channel() const;

 private:
  struct Impl;
  explicit Uplink(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace wattle::platform
