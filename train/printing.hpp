#pragma once

// What several commands print in the same way.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "train/log_study.hpp"

namespace wattle::train {

using Json = nlohmann::ordered_json;

/// A file's name need not be UTF-8, so bytes that are not are replaced.
inline void print(const Json& summary) {
  fmt::print("{}\n", summary.dump(2, ' ', false, Json::error_handler_t::replace));
}

inline void print_warnings(const Provenance& provenance) {
  for (const std::string& warning : provenance.warnings)
    fmt::print(stderr, "wattle-train: {}\n", printable(warning));
}

inline void print_assumptions(const Provenance& provenance) {
  for (const std::string& sentence : provenance.assumptions) fmt::print("{}\n", printable(sentence));
}

}  // namespace wattle::train
