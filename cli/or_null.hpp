#pragma once

// In the commands' JSON, what is not known is null.

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace wattle::cli {

inline nlohmann::ordered_json or_null(const std::string& text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

template <class T>
nlohmann::ordered_json or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

}  // namespace wattle::cli
