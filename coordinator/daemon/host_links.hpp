#pragma once

#include <map>
#include <vector>

#include "coordinator/daemon/services.hpp"
#include "platform/transport/server.hpp"

namespace wattle::coordinator {

/// The coordinator's port, for agents and remote keys. A message speaks for the host whose key it came under,
/// and for no other.
class HostLinks {
 public:
  explicit HostLinks(Services& services) : services_(services) {}
  HostLinks(const HostLinks&) = delete;
  HostLinks& operator=(const HostLinks&) = delete;
  ~HostLinks() = default;

  /// Returns the port.
  Result<std::uint16_t> listen(const platform::Address& address);
  [[nodiscard]] std::vector<platform::Watch> watches() const { return server_->watches(); }
  void serve(Time now);

  /// Call it for each record that may hold a new key.
  void learn_keys(const HostRecord& host);
  void send(HostId host, const platform::ToAgent& message);

 private:
  struct Speaker {
    HostId host{};
    bool joining = false;
  };

  [[nodiscard]] std::optional<Speaker> speaker_with(const platform::PublicKey& key) const;
  void take(const platform::Received& received, Time now);
  void take_call(const platform::Received& received, Time now);
  void take_log(HostId host, const platform::Route& route, const platform::LogChunk& chunk);
  void take_history(HostId host, const platform::Route& route, const platform::HistoryChunk& chunk);
  void note_refusals(Time now);

  Services& services_;
  std::optional<platform::Server> server_;
  /// It may hold keys that have been withdrawn: the host's record has the last word.
  std::map<std::string, HostId> hosts_by_key_;
  std::map<HostId, platform::Route> routes_;
  std::uint64_t refusals_noted_ = 0;
  Time next_refusal_note_;
};

}  // namespace wattle::coordinator
