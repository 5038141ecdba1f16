#pragma once

// How a checkpoint travels from one agent to another: encrypted, on a connection and threads of its own, and
// in a few megabytes of memory whatever its size. The target asks, and the source answers.

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/messages.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::platform {

inline constexpr Bytes most_checkpoint_bytes = 4096_GiB;
inline constexpr Bytes most_description_bytes = 16_KiB;

struct OfferedCheckpoint {
  Offer offer;
  /// It need not exist yet. Once it does it must be whole, so write it under another name.
  std::filesystem::path file;
  /// For the target's `probe`, which waits while there is none.
  std::optional<std::string> description;
};

/// The source's end. It listens, on a thread of its own, for as long as it lives.
class CheckpointServer {
 public:
  /// `keys` are the agent's own (`own_keys`, in identity.hpp). Port 0 takes a free one.
  static Result<CheckpointServer> listen(const Address& address, const KeyPair& keys);
  CheckpointServer(CheckpointServer&& other) noexcept;
  ~CheckpointServer();

  [[nodiscard]] std::uint16_t port() const;
  /// Replaces all earlier offers; a transfer goes on if its offer is still among these. It never waits.
  void offer(std::vector<OfferedCheckpoint> offers);

 private:
  struct Impl;
  explicit CheckpointServer(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

/// The target's end. Both calls block, and return soon after a stop is requested.
struct CheckpointRequest {
  PeerAgent source;
  AttemptId attempt{};  ///< The one that leaves the source.
  KeyPair keys;         ///< This agent's own.
  /// It tries again, after a refusal too, until this long has passed without progress.
  Duration patience = 1min;
  Bytes most = most_checkpoint_bytes;  ///< A larger file is refused before any of it is stored.
};

/// The offer's description, which proves that a `fetch` could reach the source.
Result<std::string> probe(const CheckpointRequest& request, const std::stop_token& stop = {});

/// Copies the checkpoint to `file` (mode 0600, in a folder that exists), and returns its size. The file
/// appears only when it is whole and on the disk; if it is there already, nothing is fetched. A failure
/// leaves nothing behind. A stop or a crash leaves a part, from which the next call goes on.
Result<Bytes> fetch(const CheckpointRequest& request, const std::filesystem::path& file,
                    const std::stop_token& stop = {});

/// Removes the file, and any part of it that a `fetch` left.
void discard_fetched(const std::filesystem::path& file);

}  // namespace wattle::platform
