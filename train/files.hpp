#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "models/weights.hpp"

namespace wattle::train {

/// Refuses a file of more than `max_bytes` without reading it.
Result<std::string> read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// No path stands for the shipped ones.
Result<models::Weights> weights_at(const std::string& path);

/// Whether `replace_file` is likely to work: asked before a long run rather than after it.
Result<> check_writable(const std::filesystem::path& path);

/// After a crash the file holds either its old or its new bytes.
Result<> replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace wattle::train
