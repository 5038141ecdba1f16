#include "sim/traces/trace.hpp"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "core/text.hpp"
#include "sim/traces/fields.hpp"
#include "sim/traces/format.hpp"
#include "sim/traces/line_reader.hpp"

namespace wattle::sim {
namespace {

constexpr std::array formats{TraceFormat{"Alibaba 2017 batch_task", recognise_alibaba2017}};
constexpr std::size_t lines_to_recognise = 100;

Result<std::vector<std::string>> read_head(LineReader& lines) {
  std::vector<std::string> head;
  while (head.size() < lines_to_recognise) {
    auto line = lines.next();
    if (!line) return fail(line.error());
    if (!*line) break;
    head.push_back(std::move(**line));
  }
  return head;
}

Result<TraceSummary> read_rows(LineReader& lines, const std::vector<std::string>& head,
                               std::string_view format, const RowReader& read_row,
                               const std::function<Result<>(const TraceTask&)>& each) {
  TraceSummary summary{.format = std::string(format)};
  for (std::uint64_t index = 0;; ++index) {
    const auto line = index < head.size() ? std::optional(head[index]) : lines.next();
    if (!line) return fail(line.error());
    if (!*line) return summary;
    if (is_blank_row(**line)) continue;
    if (const TraceRow row = read_row(**line); row) {
      ++summary.tasks;
      if (auto taken = each(*row); !taken) return fail(taken.error());
    } else if (SkippedRows& skipped = summary.skipped[std::string(row.error())]; ++skipped.count == 1) {
      skipped.first_line = index + 1;
    }
  }
}

}  // namespace

std::uint64_t TraceSummary::skipped_rows() const {
  std::uint64_t sum = 0;
  for (const auto& entry : skipped) sum += entry.second.count;
  return sum;
}

Result<TraceSummary> read_trace(const std::filesystem::path& path,
                                const std::function<Result<>(const TraceTask&)>& each) {
  auto lines = LineReader::open(path);
  if (!lines) return fail(lines.error());
  const auto head = read_head(*lines);
  if (!head) return fail(head.error());
  std::string known;
  for (const TraceFormat& format : formats) {
    if (const RowReader read_row = format.recognise(*head))
      return read_rows(*lines, *head, format.name, read_row, each);
    known.append(known.empty() ? "" : ", ").append(format.name);
  }
  return fail("cannot read " + printable(path.native()),
              head->empty() ? "it is empty"
                            : fmt::format("none of its first {} lines is a row of a job log", head->size()),
              "give one of these formats: " + known);
}

}  // namespace wattle::sim
