#pragma once

// Phrases that the terminal and the page share.

#include <string>
#include <vector>

#include "cli/study/findings.hpp"

namespace wattle::study {

/// Its jobs, tasks and hosts.
std::vector<std::string> facts_of(const Trial& trial, const Standing& standing);
std::string span_sentence(const Findings& findings);

}  // namespace wattle::study
