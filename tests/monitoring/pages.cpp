#include "tests/monitoring/pages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>

#include <regex>
#include <sstream>

#include "platform/fd.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

std::string spelled(std::string_view name, const std::vector<std::string>& labels) {
  return fmt::format("{}{{{}}}", name, fmt::join(std::set(labels.begin(), labels.end()), ","));
}

}  // namespace

std::map<std::string, double> series_of(const std::string& page) {
  std::map<std::string, double> series;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    const std::size_t gap = line.rfind(' ');
    if (!series.emplace(line.substr(0, gap), std::stod(line.substr(gap))).second) FAIL_CHECK("twice: ", line);
  }
  return series;
}

Metrics metrics_on(const std::string& page) {
  Metrics metrics;
  for (const auto& [series, value] : series_of(page))
    metrics.insert(
        spelled(series.substr(0, series.find('{')), matches(series, R"((\w+)="(?:[^"\\]|\\.)*")")));
  return metrics;
}

Metrics documented_metrics(std::string_view heading) {
  const std::string docs = source_file("docs/reference.md");
  const std::size_t start = docs.find(fmt::format("## {}\n", heading));
  REQUIRE(start != std::string::npos);
  Metrics metrics;
  for (const std::string& row :
       matches(docs.substr(start, docs.find("\n## ", start) - start), R"(\n\| (`wattle_[^|]*\|[^|]*)\|)")) {
    const std::size_t bar = row.find('|');
    const auto labels =
        matches(replaced(row.substr(bar), "C", "`container`, `job_name`, `task`"), R"(`(\w+)`)");
    for (const std::string& name : matches(row.substr(0, bar), R"(`(\w+)`)"))
      metrics.insert(spelled(name, labels));
  }
  return metrics;
}

bool has_prometheus() {
  if (platform::run({.argv = {"promtool", "--version"}})) return true;
  skip_aloud("Prometheus is not installed");
  return false;
}

void check_page(const std::string& page) {
  const auto series = series_of(page);
  CHECK(!series.empty());
  for (const auto& [name, value] : series) CHECK_MESSAGE(name.starts_with("wattle_"), name);
  if (!has_prometheus()) return;
  const TempDir folder;
  const auto checked =
      must(platform::run({.argv = {"sh", "-c", "promtool check metrics <\"$0\"", folder.write("page", page)},
                          .deadline = 2min}));
  CHECK_MESSAGE(checked.succeeded(), checked.out, checked.err);
}

std::string source_file(std::string_view path) { return must(platform::read_file(source_dir() / path)); }

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::string replaced(std::string text, std::string_view part, std::string_view with) {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + with.size()))
    text.replace(at, part.size(), with);
  return text;
}

std::string free_address() {
  static std::set<std::uint16_t> given;
  for (;;) {
    const platform::Fd socket(::socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    REQUIRE(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    if (given.insert(address.sin_port).second) return fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
  }
}

std::string fetch(const std::string& url) {
  return must(platform::run({.argv = {"busybox", "wget", "-Y", "off", "-qO-", url}, .most_output = 32_MiB}))
      .out;
}

}  // namespace wattle::test
