#include "cli/study/wording.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "report/numbers.hpp"

namespace wattle::study {

std::vector<std::string> facts_of(const Trial& trial, const Standing& standing) {
  const auto about = [&](std::string_view measure, std::string_view noun) {
    const Estimate& count = standing.service.at(measure);
    return (count.margin ? "about " : "") + report::counted(std::llround(count.mean), noun);
  };
  return {about("jobs", "job"), about("tasks", "task"), report::counted(trial.world->hosts, "host")};
}

std::string span_sentence(const Findings& findings) {
  std::string sentence = fmt::format(
      "Energies count the same {}{}: a cluster that is done sooner rests as its idle policy leaves it.",
      rounded(from_seconds(findings.span_seconds.mean)), findings.span_seconds.margin ? " on average" : "");
  if (!findings.ends_later.empty())
    sentence +=
        fmt::format(R"( "{}" ends later, and a saving against it counts up to its end on both sides.)",
                    findings.ends_later);
  return sentence;
}

}  // namespace wattle::study
