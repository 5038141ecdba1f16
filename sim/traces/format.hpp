#pragma once

// A format is one function that recognises it, listed in trace.cpp.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sim/traces/trace.hpp"

namespace wattle::sim {

/// A task, or a fixed phrase that says why the row is skipped.
using TraceRow = tl::expected<TraceTask, std::string_view>;
using RowReader = std::function<TraceRow(std::string_view line)>;

struct TraceFormat {
  std::string_view name;
  /// Given the file's first lines: a reader for all its lines, or an empty one if this is not the format.
  RowReader (*recognise)(std::span<const std::string> head);
};

RowReader recognise_alibaba2017(std::span<const std::string> head);

}  // namespace wattle::sim
