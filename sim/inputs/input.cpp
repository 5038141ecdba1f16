#include "sim/inputs/input.hpp"

#include "core/text.hpp"
#include "sim/inputs/content.hpp"

namespace wattle::sim {

std::uint64_t Input::skipped_rows() const {
  std::uint64_t sum = 0;
  for (const auto& entry : skipped) sum += entry.second.count;
  return sum;
}

Result<Input> read_input(const std::string& name) {
  if (constexpr std::string_view prefix = "generate:"; name.starts_with(prefix)) {
    return parse_workload_kind(name.substr(prefix.size())).map([&](WorkloadKind kind) {
      return Input{
          .name = name, .format = "generated workload", .content = std::make_shared<InputContent>(kind)};
    });
  }
  Sha256 hash;
  Stream file(file_bytes(name, hash));
  Stream plain(unzipped(file));
  Stream text(as_utf8(plain));
  auto scenario = read_scenario(text);
  if (!text.state()) scenario = fail(text.state().error());
  if (!scenario) return fail("cannot read " + printable(name), scenario.error().cause, scenario.error().cure);
  return Input{.name = name,
               .format = "scenario",
               .sha256 = hash.hexadecimal(),
               .content = std::make_shared<InputContent>(std::move(*scenario))};
}

Result<ClusterFile> read_cluster_file(const std::string& path) {
  return fail("cannot read " + printable(path), "cluster files are not supported yet");
}

}  // namespace wattle::sim
