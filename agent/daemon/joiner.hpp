#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "platform/config/agent_config.hpp"
#include "platform/mailbox.hpp"
#include "platform/transport/enrolment.hpp"
#include "platform/transport/join_request.hpp"

namespace wattle::agent {

/// Makes, replaces and ends the host's identity, as `wattle join`, `wattle leave` and `[cluster] token_file`
/// ask. The present identity stays in use until a coordinator has accepted the next. It belongs to the loop's
/// thread, and waits for the network on another.
class Joiner {
 public:
  struct Parts {
    const platform::AgentConfig::Cluster& config;
    std::filesystem::path state_folder;
    std::string hardware_id;
    std::shared_ptr<platform::Mailbox> mailbox;
    std::function<std::size_t()> count_tasks;
    std::function<void()> on_new_identity;  ///< Also when there is none any more.
  };
  explicit Joiner(Parts parts) : parts_(std::move(parts)) {}

  /// Call it at least once a second.
  void look(Time now);
  // A join is done only once orders have come under the new identity.
  void on_orders();
  void on_trouble(const Error& trouble);

 private:
  using State = platform::JoinAnswer::State;
  struct Errand {
    platform::JoinRequest request;
    bool is_from_command = true;
    bool awaits_orders = false;
    Time next_try;
    int tries = 0;
  };

  void read_request();
  void read_token_file();
  void leave();
  void join();
  void on_reception(platform::Identity identity, const platform::Reception& reception);
  [[nodiscard]] Result<> check_no_tasks() const;
  void answer(State state, const Error& trouble = {});
  void warn_once(const Error& trouble);

  Parts parts_;
  std::optional<Errand> errand_;
  std::optional<platform::JoinToken> token_in_file_;  ///< As last read.
  bool has_looked_ = false;
  bool is_calling_ = false;
  Time next_look_;
  std::string warned_of_;
};

}  // namespace wattle::agent
