#include "models/unreal.hpp"

#include "models/floats.hpp"

namespace wattle::models {

const Layout& UnrealNetwork::layout() {
  static const Layout shapes = [] {
    Layout all;
    add_layer(all, "encode", floats_in<Prospect>, width);
    add_layer(all, "join", 2 * width, width);
    add_layer(all, "heads", width, heads);
    add_layer(all, "value", width, 1);
    return all;
  }();
  return shapes;
}

Result<std::shared_ptr<const UnrealNetwork>> UnrealNetwork::load(std::string_view bytes) {
  const auto file = read_safetensors(bytes, unreal_weights);
  if (!file) return fail(file.error());
  return check_layout(file->tensors, layout(), unreal_weights).map([&] {
    return std::make_shared<const UnrealNetwork>(file->tensors);
  });
}

UnrealNetwork::UnrealNetwork(const Tensors& tensors)
    : encode_(tensors, "encode"),
      join_(tensors, "join"),
      heads_(tensors, "heads"),
      value_(tensors, "value") {}

UnrealNetwork::Output UnrealNetwork::judge(std::span<const Prospect> prospects) const {
  const Rows code = relu(encode_(rows_of(prospects)));
  const Rows trunk = relu(join_(side_by_side(std::array{code, mean_row(code)})));
  return {heads_(trunk), value_(mean_row(trunk)).values.front()};
}

}  // namespace wattle::models
