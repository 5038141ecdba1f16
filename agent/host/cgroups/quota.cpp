#include "agent/host/cgroups/quota.hpp"

#include "agent/host/counts.hpp"
#include "agent/host/kernel_file.hpp"

namespace wattle::agent {

std::string to_text(const Quota& quota) {
  return (quota.microseconds ? std::to_string(*quota.microseconds) : "max") + " " +
         std::to_string(quota.period);
}

std::optional<Quota> parse_quota(std::string_view text) {
  // In microseconds. The kernel takes no more.
  constexpr std::int64_t longest = std::int64_t{1} << 44;
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos) return std::nullopt;
  const auto period = leading_count(text.substr(space), longest);
  if (!period || *period <= 0) return std::nullopt;
  if (text.starts_with("max ") || text.starts_with("-1 ")) return Quota{std::nullopt, *period};
  const auto microseconds = leading_count(text, longest);
  if (!microseconds || *microseconds <= 0) return std::nullopt;
  return Quota{microseconds, *period};
}

}  // namespace wattle::agent
