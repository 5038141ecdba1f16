#pragma once

// Experiment files. docs/compare.md describes them.

#include <optional>
#include <string>

#include "cli/study/comparison.hpp"
#include "cli/study/named_files.hpp"

namespace wattle::study {

/// The file's bytes, if it is a regular file that is meant as an experiment, however faulty.
std::optional<std::string> experiment_in(const std::string& path);

/// The files that it names are opened from the current folder. An error has a line for each fault.
Result<Plan> read_experiment(const std::string& bytes, const std::string& name, NamedFiles& files);

}  // namespace wattle::study
