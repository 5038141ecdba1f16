#pragma once

// Tables of policies that the operator picks by name.

#include <array>
#include <memory>
#include <string_view>
#include <vector>

namespace wattle::coordinator {

template <class Interface>
struct Named {
  std::string_view name;
  std::unique_ptr<Interface> (*make)();
};

template <class Interface, class Policy>
constexpr Named<Interface> named(std::string_view name) {
  return {name, []() -> std::unique_ptr<Interface> { return std::make_unique<Policy>(); }};
}

template <class Interface, std::size_t size>
std::vector<std::string_view> names_of(const std::array<Named<Interface>, size>& table) {
  std::vector<std::string_view> names;
  names.reserve(size);
  for (const auto& entry : table) names.push_back(entry.name);
  return names;
}

template <class Interface, std::size_t size>
std::unique_ptr<Interface> make_named(const std::array<Named<Interface>, size>& table,
                                      std::string_view name) {
  for (const auto& entry : table) {
    if (entry.name == name) return entry.make();
  }
  return nullptr;
}

}  // namespace wattle::coordinator
