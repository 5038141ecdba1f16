#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/study/output_file.hpp"
#include "core/history_format.hpp"

namespace wattle::cli {
namespace {

/// An entry on each line, all in ASCII. `is_first` says whether the list is still empty.
std::string lines_of(const Json& entries, bool& is_first) {
  std::string text;
  for (const Json& entry : entries) {
    text += std::exchange(is_first, false) ? "\n" : ",\n";
    text += entry.dump(-1, ' ', true, Json::error_handler_t::replace);
  }
  return text;
}

Status export_history(const Globals& globals, const std::string& output) {
  auto file = study::OutputFile::open(output);
  if (!file) return bad_input(file.error());
  Client client(globals);
  const auto hosts = client.call("history.hosts");
  if (!hosts) return failed(hosts.error());
  bool first_host = true;
  file->write(fmt::format("{{\"format\":\"{}\",\"version\":{},\n\"hosts\":[{}],\n\"jobs\":[", history_format,
                          history_version, lines_of(*hosts, first_host)));
  bool first_job = true;
  for (Json query = Json::object(); query.value("newest", std::uint64_t{1}) != 0 && file->status();) {
    const auto page = client.call("history.jobs", query);
    if (!page) return failed(page.error());
    file->write(lines_of(page->at("jobs"), first_job));
    query["newest"] = page->at("next");
  }
  file->write("]}\n");
  const auto written = file->commit();
  return written ? Status(0) : failed({written.error()});
}

}  // namespace

void add_history(Options wattle) {
  Options command =
      wattle.subcommand("history", "Write the finished jobs and the hosts, for simulate and compare");
  auto& output = command.state<std::string>() = "-";
  command.value("-o,--output", output, "FILE", "Write it here, and not to standard output");
  command.example("  wattle history | wattle compare -");
  command.on_run([&](const Globals& globals) { return export_history(globals, output); });
}

}  // namespace wattle::cli
