#pragma once

// A checkpoint in the shape of Podman 4.3's and CRIU 3.17's. The system's tar packs and unpacks it.

#include <map>
#include <string>
#include <vector>

#include "core/job.hpp"

namespace wattle::test {

using Files = std::map<std::string, std::string>;

/// Of a container with the id "0ld" in "a.slice", made from the image "present", with a volume.
Files sample_checkpoint();
/// As CRIU records a container in this group. `below` is where in it the processes are.
std::string cgroup_image(const std::string& group, const std::string& below = "");

std::string packed(const Files& files, const std::vector<std::string>& flags = {});
Files unpacked(const std::string& archive);

/// Applies a JSON merge patch, or appends to the list at `pointer`.
std::string patched(const std::string& document, const std::string& patch, const std::string& pointer = "");
/// The JSON text of what is at `pointer`; empty if nothing is.
std::string value_at(const std::string& document, const std::string& pointer);

}  // namespace wattle::test
