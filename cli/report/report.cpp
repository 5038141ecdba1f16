#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/report/as_json.hpp"
#include "cli/report/history_source.hpp"
#include "cli/report/question.hpp"
#include "cli/report/rates.hpp"
#include "cli/study/output_file.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/clock.hpp"
#include "report/energy_formats.hpp"

namespace wattle::cli {
namespace {

using study::OutputFile;

struct Arguments {
  QuestionFlags question;
  SourceFlags source;
  RateFlags rates;
  bool share_overhead = false;
  bool savings = false;
  std::uint32_t top = 15;
  bool csv = false;
  std::string html;
};

Result<> write(OutputFile& file, std::string_view text) {
  file.write(text);
  return file.commit();
}

std::string printed(const report::EnergyReport& report, const Arguments& arguments) {
  if (arguments.csv) return arguments.savings ? savings_as_csv(report) : as_csv(report);
  return arguments.savings ? savings_as_text(report, arguments.top) : as_text(report, arguments.top);
}

Status show_report(const report::EnergyReport& report, const Globals& globals, const Arguments& arguments,
                   std::optional<OutputFile>& page) {
  if (page) {
    const auto written = write(*page, as_page(report, arguments.top, fmt::format("wattle {}", version())));
    if (!written) return failed({written.error()});
    if (page->is_standard_output()) return 0;
  }
  if (globals.json) {
    print_json(as_json(report));
    return 0;
  }
  // Accounts that were cut short by a full disk must not pass for whole.
  const auto written =
      OutputFile::open("-").and_then([&](OutputFile out) { return write(out, printed(report, arguments)); });
  if (!written) return failed({written.error()});
  return 0;
}

Status run_report(const Globals& globals, const Arguments& arguments) {
  auto query = arguments.question.query(floor<std::chrono::seconds>(platform::now()));
  if (!query) return bad_input(query.error());
  const auto rates = arguments.rates.rates();
  if (!rates) return bad_input(rates.error());

  std::optional<OutputFile> page;
  if (!arguments.html.empty()) {
    auto opened = OutputFile::open(arguments.html);
    if (!opened) return bad_input(opened.error());
    page.emplace(std::move(*opened));
  }
  if ((arguments.csv && globals.json) ||
      ((arguments.csv || globals.json) && page && page->is_standard_output()))
    return bad_input({"only one of --csv, --json and --html can go to standard output"});

  const auto source = arguments.source.source(globals);
  if (!source) return failed(source.error());
  if (arguments.question.by.empty()) query->by = source->cluster ? Grouping::job : Grouping::container;
  const auto report = gather(*source, {*query, *rates, arguments.share_overhead}, page.has_value());
  if (!report) return failed(report.error());
  return show_report(*report, globals, arguments, page);
}

}  // namespace

void add_report(Options wattle) {
  Options command = wattle.subcommand(
      "report", "Show the energy, money and CO2e of a past period, and what could be saved");
  auto& arguments = command.state<Arguments>();
  arguments.question.declare(command);
  command.flag("--share-overhead", arguments.share_overhead, "Share system and idle out over the rows");
  command.flag("--savings", arguments.savings, "Only the savings; with --csv, a row for each host");
  command.value("--top", arguments.top, "The rows of a table, or 0 for all (15)");
  command.flag("--csv", arguments.csv, "Print CSV");
  command.value("--html", arguments.html, "FILE", "Also write a page with charts");
  arguments.rates.declare(command);
  arguments.source.declare(command);
  command.example(
      "  wattle report --since 30d --price 0.30 --currency EUR --html energy.html\n"
      "  wattle report --since 2026-11 --until 2026-12 --by label=team --csv");
  command.on_run([&](const Globals& globals) { return run_report(globals, arguments); });
}

}  // namespace wattle::cli
