#include "agent/host/engine/conmon.hpp"

#include <algorithm>

#include "agent/host/kernel_file.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

// While a container is being made, the runtime and its helpers stand between it and its monitor.
constexpr int most_ancestors = 5;
constexpr std::size_t longest_name = 255;

std::string_view value_of(const std::vector<std::string_view>& arguments, std::string_view flag) {
  const auto found = std::ranges::find(arguments, flag);
  return found != arguments.end() && found + 1 != arguments.end() ? found[1] : "";
}

}  // namespace

std::optional<std::string> name_from_conmon(const std::filesystem::path& procfs, int pid,
                                            std::string_view id) {
  std::int64_t ancestor = pid;
  for (int step = 0; step < most_ancestors; ++step) {
    ancestor = process_stat(procfs, ancestor, StatField::parent).value_or(0);
    if (ancestor <= 1) break;
    const std::string line = read_kernel_file(procfs / std::to_string(ancestor) / "cmdline").value_or("");
    const auto arguments = split(line, '\0');
    const std::string_view name = value_of(arguments, "-n");
    if (value_of(arguments, "-c") == id && !name.empty()) return shortened(name, longest_name);
  }
  return std::nullopt;
}

}  // namespace wattle::agent
