#include "coordinator/logic/network_links.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::size_t most_links = 256;

Result<NetworkLink> parse_link(std::string_view text) {
  std::vector<std::string_view> words = split(text, ' ');
  std::erase(words, "");
  if (words.size() != 4 || !is_name(words[0]) || !is_name(words[1]))
    return fail(in_quotes(text) + " is not a link", "",
                "give two hosts or networks, a bandwidth and a delay, like \"rack1 rack2 1Gbit/s 2ms\"");
  const auto bandwidth = parse_bit_rate(words[2]);
  if (!bandwidth) return fail(bandwidth.error());
  return parse_duration(words[3]).map([&](Duration delay) {
    return NetworkLink{std::string(words[0]), std::string(words[1]), *bandwidth, delay};
  });
}

}  // namespace

Result<std::vector<NetworkLink>> parse_links(std::string_view text) {
  std::vector<NetworkLink> links;
  if (lower_case(trimmed(text)) == "none") return links;
  for (const std::string_view part : split(text, ',')) {
    if (links.size() == most_links)
      return fail(fmt::format("there are over {} links", most_links), "", "name networks in place of hosts");
    auto link = parse_link(trimmed(part));
    if (!link) return fail(link.error());
    links.push_back(std::move(*link));
  }
  return links;
}

std::string links_text(std::span<const NetworkLink> links) {
  std::string text;
  for (const NetworkLink& link : links)
    text += fmt::format("{}{} {} {} {}", text.empty() ? "" : ", ", link.one, link.other,
                        to_text(link.bandwidth), to_text(link.delay));
  return text.empty() ? "none" : text;
}

}  // namespace wattle::coordinator
