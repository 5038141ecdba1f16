#pragma once

#include <algorithm>

#include "platform/files.hpp"
#include "platform/process.hpp"
#include "sim/inputs/input.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using Skipped = std::map<std::string, sim::SkippedRows>;

inline Result<sim::Input> read(std::string_view content) {
  const TempDir dir;
  return sim::read_input(dir.write("input", content));
}

inline sim::Study study_of(std::string_view content, const sim::Choices& choices = {}) {
  return must(sim::prepare(must(read(content)), choices, 1));
}

inline std::vector<sim::WorkloadJob> jobs_of(std::string_view content, const sim::Choices& choices = {}) {
  return study_of(content, choices).workload->jobs;
}

inline bool assumes(const sim::Study& study, std::string_view part) {
  return std::any_of(study.assumptions.begin(), study.assumptions.end(),
                     [&](const std::string& sentence) { return contains(sentence, part); });
}

template <class T>
void check_refused(const Result<T>& result, std::string_view part) {
  const std::string message = result ? "it is accepted" : describe(result.error());
  CHECK_MESSAGE(contains(message, part), message, " lacks ", std::string(part));
}

/// What a shell command prints, which finds `content` in the file "$1".
inline std::string through(const std::string& command, std::string_view content = {}) {
  const TempDir dir;
  const std::string script = "exec >$2; " + command;
  const auto ran =
      must(platform::run({.argv = {"sh", "-c", script, "sh", dir.write("content", content), dir / "out"}}));
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  return must(platform::read_file(dir / "out"));
}

}  // namespace wattle::test
