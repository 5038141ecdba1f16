#pragma once

// The models that the coordinator's policies decide by.

#include <memory>
#include <string_view>

#include "core/error.hpp"

namespace wattle::models {

struct Odts;
struct Formula;
class PowerNetwork;
class UnrealNetwork;

inline constexpr std::size_t most_model_bytes = 4 << 20;

/// The files in models/, as the build embedded them.
std::string_view embedded_odts();
std::string_view embedded_evolved();
std::string_view embedded_gnn();
std::string_view embedded_unreal();

/// Each is the shipped one until another is given. That is read when it is first asked for.
class Library {
 public:
  /// `name` is one of `model_names`. A failure changes nothing.
  Result<> load(std::string_view name, std::string_view bytes);
  void set_odts(std::shared_ptr<const Odts> odts) { odts_ = std::move(odts); }

  [[nodiscard]] const std::shared_ptr<const Odts>& odts() const;
  [[nodiscard]] const Formula& evolved() const;
  [[nodiscard]] const PowerNetwork& gnn() const;
  [[nodiscard]] const UnrealNetwork& unreal() const;

 private:
  std::shared_ptr<const Odts> odts_;
  std::shared_ptr<const Formula> evolved_;
  std::shared_ptr<const PowerNetwork> gnn_;
  std::shared_ptr<const UnrealNetwork> unreal_;
};

}  // namespace wattle::models
