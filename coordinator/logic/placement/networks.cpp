#include "coordinator/logic/placement/networks.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// Empty if the host names none.
std::string_view list_of(const Host& host) {
  if (!host.record.facts) return {};
  for (const auto& [key, value] : host.record.facts->labels) {
    if (key == network_label && value.find_first_not_of(", \t") != std::string::npos) return value;
  }
  return {};
}

bool any_name(std::string_view list, const auto& holds) {
  while (!list.empty()) {
    const std::string_view part = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), part.size() + 1));
    if (const std::string_view name = trimmed(part); !name.empty() && holds(name)) return true;
  }
  return false;
}

}  // namespace

bool reach_each_other(const Host& a, const Host& b) {
  const std::string_view list = list_of(a);
  return list.empty() || any_name(list, [&](std::string_view name) { return is_in_network(b, name); });
}

bool is_in_network(const Host& host, std::string_view network) {
  const std::string_view list = list_of(host);
  return list.empty() || any_name(list, [&](std::string_view name) { return name == network; });
}

std::vector<std::string_view> networks_among(std::span<const Host> hosts) {
  std::set<std::string_view> names;
  for (const Host& host : hosts) {
    any_name(list_of(host), [&](std::string_view name) {
      names.insert(name);
      return false;
    });
  }
  return {names.begin(), names.end()};
}

}  // namespace wattle::coordinator
