#pragma once

#include "sim/inputs/reading.hpp"

namespace wattle::sim {

bool is_tar(Stream& bytes);

/// Calls `read_file` for each plain file in the archive, as they stream by. It need not read them to their
/// end.
Result<> each_in_tar(Stream& archive,
                     const std::function<Result<>(const std::string& path, Stream& bytes)>& read_file);

}  // namespace wattle::sim
