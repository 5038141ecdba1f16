#include "models/odts.hpp"

#include "models/floats.hpp"

namespace wattle::models {
namespace {

constexpr std::array<std::string_view, 2> prefixes{"assignment.", "migration."};

Tensors part_of(Tensors& both, std::string_view prefix) {
  Tensors part;
  for (const auto& entry : OdtsNetwork::layout())
    part[entry.first] = std::move(both.at(std::string(prefix) + entry.first));
  return part;
}

}  // namespace

std::string write_lessons(const OdtsLessons& lessons) {
  return write_safetensors({.tensors = {{"assignment", tensor_of(lessons.assignment)},
                                        {"migration", tensor_of(lessons.migration)}}},
                           odts_lessons);
}

Result<OdtsLessons> read_lessons(std::string_view bytes) {
  auto file = read_safetensors(bytes, odts_lessons);
  if (!file) return fail(file.error());
  auto assignment = records_in<OdtsStep>(file->tensors["assignment"]);
  auto migration = records_in<OdtsStep>(file->tensors["migration"]);
  if (!assignment || !migration)
    return fail("the lessons do not fit the network", {},
                "install wattle-train in the coordinator's version");
  return OdtsLessons{std::move(*assignment), std::move(*migration)};
}

const Layout& OdtsNetwork::layout() {
  static const Layout shapes = [] {
    Layout all;
    add_layer(all, "encode", floats_in<OdtsState>, 500);
    // The head's first layer is in two parts, since the code is the same for all hosts.
    add_layer(all, "from_code", 500, 30);
    add_layer(all, "from_host", floats_in<OdtsOption>, 30);
    add_layer(all, "hidden", 30, 10);
    add_layer(all, "value", 10, 1);
    return all;
  }();
  return shapes;
}

OdtsNetwork::OdtsNetwork(Tensors tensors)
    : tensors_(std::move(tensors)),
      encode_(tensors_, "encode"),
      from_code_(tensors_, "from_code"),
      from_host_(tensors_, "from_host"),
      hidden_(tensors_, "hidden"),
      value_(tensors_, "value") {}

std::vector<float> OdtsNetwork::values(const OdtsState& state, std::span<const OdtsOption> options) const {
  const Rows code = tanh(encode_(rows_of<OdtsState>({&state, 1})));
  return value_(tanh(hidden_(tanh(from_host_(rows_of(options)) + from_code_(code))))).values;
}

Result<std::shared_ptr<const Odts>> Odts::load(std::string_view bytes) {
  auto file = read_safetensors(bytes, odts_weights);
  if (!file) return fail(file.error());
  Layout both;
  for (const std::string_view prefix : prefixes)
    for (const auto& [name, shape] : OdtsNetwork::layout()) both[std::string(prefix) + name] = shape;
  if (auto fits = check_layout(file->tensors, both, odts_weights); !fits) return fail(fits.error());
  return std::make_shared<const Odts>(Odts{OdtsNetwork(part_of(file->tensors, prefixes[0])),
                                           OdtsNetwork(part_of(file->tensors, prefixes[1]))});
}

std::string Odts::save(std::map<std::string, std::string> notes) const {
  TensorFile file{.metadata = std::move(notes)};
  for (const auto& [prefix, network] : {std::pair(prefixes[0], &assignment), {prefixes[1], &migration}})
    for (const auto& [name, tensor] : network->tensors()) file.tensors[std::string(prefix) + name] = tensor;
  return write_safetensors(file, odts_weights);
}

}  // namespace wattle::models
