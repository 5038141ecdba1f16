#pragma once

// What an experiment file says, before anything that it names is looked up.

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace wattle::study {

inline constexpr int experiment_version = 1;

struct ExperimentFile {
  /// A key with its dots spelled out, and its values as text.
  struct Entry {
    std::string key;
    std::vector<std::string> values;
    bool is_list = false;
    std::size_t line = 0;
  };
  using Table = std::vector<Entry>;  ///< In the file's order.

  Table top;
  Table set;
  Table sweep;
  std::vector<Table> policies;
};

Result<ExperimentFile> parse_experiment_file(const std::string& bytes, const std::string& name);

}  // namespace wattle::study
