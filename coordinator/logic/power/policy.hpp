#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// Proposes when an empty host should go off. The rails in rails.hpp decide whether it may.
class IdlePolicy {
 public:
  virtual ~IdlePolicy() = default;

  /// `never` keeps it on. It is asked again when that time comes.
  [[nodiscard]] virtual Time switch_off_at(const Host& host, const Cluster& cluster, Time now) const = 0;
  /// Whether the host is then suspended, and not switched off.
  [[nodiscard]] virtual bool sleeps() const { return false; }
};

std::vector<std::string_view> idle_policy_names();
/// `name` is one of those.
std::unique_ptr<IdlePolicy> make_idle_policy(std::string_view name);

}  // namespace wattle::coordinator
