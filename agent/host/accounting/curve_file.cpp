#include "agent/host/accounting/curve_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "agent/host/source_name.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::agent {
namespace {

constexpr const char* file_name = "curve";
// "SOURCE MILLICORES", then "SECONDS SHARE WATTS" for each band.
constexpr platform::FileKind kind{
    .name = "wattle-curve", .version = 1, .lines = 1 + std::tuple_size_v<CurveFit::Bands>};

bool parse(const std::string& line, CurveFit::Band& band) {
  std::istringstream fields(line);
  return fields >> band.seconds >> band.share >> band.watts && band.seconds >= 0 && band.share >= 0 &&
         band.share <= 1 && band.watts >= 0 && band.watts < 1e6;
}

}  // namespace

Result<> write_fit(const std::filesystem::path& state_folder, const SavedFit& fit) {
  std::vector<std::string> lines{fmt::format("{} {}", name_of(fit.source), fit.machine_cores.value)};
  for (const CurveFit::Band& band : fit.bands)
    lines.push_back(fmt::format("{} {} {}", band.seconds, std::min(band.share, 1.0), band.watts));
  return platform::write_versioned_file(state_folder / file_name, kind, lines);
}

Result<std::optional<SavedFit>> read_fit(const std::filesystem::path& state_folder) {
  const auto path = state_folder / file_name;
  if (!platform::may_exist(path)) return std::nullopt;
  const auto lines = platform::read_versioned_file(path, kind);
  if (!lines) return fail(lines.error());

  SavedFit fit;
  std::string source;
  std::istringstream(lines->front()) >> source >> fit.machine_cores.value;
  const auto named = source_named(source);
  if (!named) return platform::damaged_file(path);
  fit.source = *named;
  for (std::size_t band = 0; band < fit.bands.size(); ++band)
    if (!parse(lines->at(band + 1), fit.bands.at(band))) return platform::damaged_file(path);
  return fit;
}

}  // namespace wattle::agent
