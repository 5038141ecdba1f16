#pragma once

#include <filesystem>
#include <string>

#include "core/error.hpp"

namespace wattle::agent {

/// The value of X-Registry-Auth for pulling the image, from a file that `docker login` or `podman login`
/// wrote. Empty if the file has nothing for that registry. No error quotes the file.
Result<std::string> registry_auth(const std::filesystem::path& file, std::string_view image);

}  // namespace wattle::agent
