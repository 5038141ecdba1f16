#pragma once

#include <string>
#include <vector>

#include "cli/study/variant.hpp"

namespace wattle::study {

struct Axis {
  std::string key;
  std::vector<std::string> values;
};

/// Every way to take one value of each axis. The last axis changes fastest.
Result<std::vector<Assignments>> combinations(const std::vector<Axis>& axes);

/// "scaling=qmix, idle=off"
std::string spelled_out(const Assignments& assignments);

Assignments operator+(Assignments first, const Assignments& second);

}  // namespace wattle::study
