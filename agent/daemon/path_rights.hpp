#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace wattle::agent {

/// Whether the user could reach the path on this host, by the modes and ACLs of the folders above it. An
/// engine mounts as root, and so would lead them past a folder that is closed to them. `path` has no links in
/// it.
bool can_reach(const std::filesystem::path& path, std::uint32_t uid, std::span<const std::uint32_t> groups);

}  // namespace wattle::agent
