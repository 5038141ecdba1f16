#include "models/library.hpp"

#include "models/formula.hpp"
#include "models/odts.hpp"
#include "models/power_network.hpp"
#include "models/unreal.hpp"

namespace wattle::models {
namespace {

template <std::string_view (*embedded)(), class Model>
const std::shared_ptr<const Model>& or_shipped(const std::shared_ptr<const Model>& own) {
  if (own) return own;
  static const std::shared_ptr<const Model> shipped = Model::load(embedded()).value();
  return shipped;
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

const std::shared_ptr<const Odts>& Library::odts() const { return or_shipped<embedded_odts>(odts_); }
const Formula& Library::evolved() const { return *or_shipped<embedded_evolved>(evolved_); }
const PowerNetwork& Library::gnn() const { return *or_shipped<embedded_gnn>(gnn_); }
const UnrealNetwork& Library::unreal() const { return *or_shipped<embedded_unreal>(unreal_); }

}  // namespace wattle::models
