#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/support/check.hpp"

namespace wattle::test {

/// Each as "name{label,label}", with its labels sorted.
using Metrics = std::set<std::string>;

/// By name and labels, as the page spells them. One that appears twice fails the test.
std::map<std::string, double> series_of(const std::string& page);
Metrics metrics_on(const std::string& page);
/// Those in the table under this heading of docs/reference.md.
Metrics documented_metrics(std::string_view heading);

/// False after `skip_aloud`.
bool has_prometheus();
/// No series appears twice, each is wattle's, and `promtool check metrics` has no complaint.
void check_page(const std::string& page);

/// A file of the repository.
std::string source_file(std::string_view path);
/// The first group of each match.
std::vector<std::string> matches(const std::string& text, const std::string& pattern);
std::string replaced(std::string text, std::string_view part, std::string_view with);

/// On loopback, as "127.0.0.1:PORT".
std::string free_address();
/// Empty if there is no answer.
std::string fetch(const std::string& url);

}  // namespace wattle::test

template <>
struct doctest::StringMaker<wattle::test::Metrics> {
  static String convert(const wattle::test::Metrics& metrics) {
    String text;
    for (const std::string& metric : metrics) text += ("\n" + metric).c_str();
    return text;
  }
};
