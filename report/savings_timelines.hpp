#pragma once

// The savings page's charts of time. Each is a whole section, or nothing if no policy has steps.

#include <string>

#include "report/savings_page.hpp"

namespace wattle::report {

std::string power_section(const SavingsPage& page);
std::string hosts_section(const SavingsPage& page);

}  // namespace wattle::report
