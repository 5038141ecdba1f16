#include "models/library.hpp"

#include "models/formula.hpp"
#include "models/odts.hpp"
#include "models/power_network.hpp"
#include "models/unreal.hpp"

namespace wattle::models {
namespace {

template <class Model, std::string_view (*embedded)()>
const std::shared_ptr<const Model>& shipped() {
  static const std::shared_ptr<const Model> model = Model::load(embedded()).value();
  return model;
}

template <class Model>
Result<> load_into(std::shared_ptr<const Model>& place, std::string_view bytes) {
  return Model::load(bytes).map([&](std::shared_ptr<const Model> model) { place = std::move(model); });
}

}  // namespace

Result<> Library::load(std::string_view name, std::string_view bytes) {
  if (name == "odts") return load_into(odts_, bytes);
  if (name == "evolved") return load_into(evolved_, bytes);
  return name == "gnn" ? load_into(gnn_, bytes) : load_into(unreal_, bytes);
}

const std::shared_ptr<const Odts>& Library::odts() const {
  return odts_ ? odts_ : shipped<Odts, embedded_odts>();
}
const Formula& Library::evolved() const {
  return evolved_ ? *evolved_ : *shipped<Formula, embedded_evolved>();
}
const PowerNetwork& Library::gnn() const { return gnn_ ? *gnn_ : *shipped<PowerNetwork, embedded_gnn>(); }
const UnrealNetwork& Library::unreal() const {
  return unreal_ ? *unreal_ : *shipped<UnrealNetwork, embedded_unreal>();
}

}  // namespace wattle::models
