#include "agent/daemon/moves/offers.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "platform/log.hpp"
#include "platform/transport/identity.hpp"

namespace wattle::agent {
namespace {

// Later versions may add lines. One that changes the archive or these lines changes this.
constexpr std::string_view format_name = "podman-checkpoint 1";

}  // namespace

std::string to_text(const Description& description) {
  return fmt::format("{}\n{}\n{}\n{}", format_name, description.image_id, description.network,
                     description.memory.value);
}

Result<Description> parse_description(std::string_view text) {
  const auto lines = split(text, '\n');
  Bytes memory;
  if (lines.size() < 4 || lines[0] != format_name ||
      std::from_chars(lines[3].begin(), lines[3].end(), memory.value).ec != std::errc{} ||
      memory > most_memory)
    return fail("the other agent makes another kind of checkpoint", "",
                "give both the same version of wattle");
  return Description{std::string(lines[1]), std::string(lines[2]), memory};
}

void CheckpointOffers::replace(std::vector<Offer> offers) {
  offers_ = std::move(offers);
  warned_ = false;
  refresh();
}

void CheckpointOffers::refresh() {
  if (offers_.empty() || !config_.checkpoints) return server_.reset();
  if (!server_) {
    auto server = platform::own_keys(state_folder_).and_then([&](const platform::KeyPair& keys) {
      return platform::CheckpointServer::listen(config_.listen, keys);
    });
    if (!server && !std::exchange(warned_, true))
      platform::log::warning("no checkpoint can leave this host: {}", describe(server.error()));
    if (!server) return;
    server_.emplace(std::move(*server));
  }
  const MoveFiles files(state_folder_);
  std::vector<platform::OfferedCheckpoint> offered;
  for (const Offer& offer : offers_) {
    offered.push_back({offer, files.path(offer.attempt, MoveFiles::Kind::outgoing)});
    if (const auto description = describe_(offer.attempt)) offered.back().description = to_text(*description);
  }
  server_->offer(std::move(offered));
}

}  // namespace wattle::agent
