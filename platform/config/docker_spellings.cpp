#include "platform/config/docker_spellings.hpp"

#include <fmt/core.h>

#include <optional>

#include "platform/transport/address.hpp"

namespace wattle::platform {
namespace {

/// A ".." is refused rather than resolved: behind a link it leads somewhere else than it seems to.
std::optional<std::string> clean_path(std::string_view text) {
  if (!text.starts_with('/') || printable(text) != text) return std::nullopt;
  std::string path;
  for (const std::string_view part : split(text, '/')) {
    if (part == "..") return std::nullopt;
    if (!part.empty() && part != ".") path.append("/").append(part);
  }
  return path.empty() ? "/" : path;
}

}  // namespace

Result<Mount> parse_mount(std::string_view text) {
  const auto refuse = [&](std::string why) {
    return fail(in_quotes(text) + " is not a mount", std::move(why),
                R"(write it like "/on/host:/in/container", with ":ro" after it for read-only)");
  };
  const auto parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) return refuse({});
  const auto source = clean_path(parts[0]);
  const auto target = clean_path(parts[1]);
  if (!source && parts[0].starts_with('.'))
    return refuse("its source is relative; in a shell, start it with $PWD");
  if (!source || !target) return refuse("both paths must start with \"/\" and hold no \"..\"");
  if (*target == "/") return refuse("it would cover the container's root");
  const std::string mode = parts.size() == 3 ? lower_case(parts[2]) : "rw";
  if (mode != "ro" && mode != "rw") return refuse("its mode is neither ro nor rw");
  return Mount{*source, *target, mode == "ro"};
}

Result<Port> parse_port(std::string_view text) {
  const auto halves = split(trimmed(text), '/');
  const auto numbers = split(halves[0], ':');
  const std::string protocol = halves.size() == 1 ? "tcp" : lower_case(halves[1]);
  const std::uint16_t host = parse_port_number(numbers.front()).value_or(0);
  const std::uint16_t container = parse_port_number(numbers.back()).value_or(0);
  if (halves.size() > 2 || numbers.size() != 2 || host == 0 || container == 0 ||
      (protocol != "tcp" && protocol != "udp"))
    return fail(in_quotes(text) + " is not a pair of ports", {},
                R"(write the host's and the container's, from 1 to 65535, like "8080:80" or "53:53/udp")");
  return Port{host, container, protocol == "udp"};
}

Result<std::string> parse_device(std::string_view text) {
  const auto path = clean_path(text);
  if (path && path->starts_with("/dev/") && path->find(':') == std::string::npos) return *path;
  return fail(in_quotes(text) + " is not a device", {},
              "write one path under /dev, like \"/dev/dri/renderD128\"");
}

bool is_reserved_label(std::string_view name) { return lower_case(name).starts_with("wattle."); }

std::string to_text(const Mount& mount) {
  return fmt::format("{}:{}{}", mount.source, mount.target, mount.read_only ? ":ro" : "");
}

std::string to_text(const Port& port) {
  return fmt::format("{}:{}{}", port.host, port.container, port.udp ? "/udp" : "");
}

}  // namespace wattle::platform
