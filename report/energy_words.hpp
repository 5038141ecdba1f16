#pragma once

// The sentences of an energy report, which the terminal and the page share.

#include <string>
#include <vector>

#include "report/energy_report.hpp"

namespace wattle::report {

std::string subject_of(const EnergyReport& report);  ///< "host web-1", "the cluster"
std::string period_of(const EnergyReport& report);   ///< "2026-11-01 to 2026-12-01 UTC"
std::string minute_of(Time time);                    ///< "2026-11-01 08:30"
std::string span_words(Duration span);               ///< "30 days", "10 minutes"
std::string hours_of(Duration span);                 ///< "1,204 h", "12 min"
std::string_view scope_words(EnergyScope scope);     ///< "whole host", "CPU only"
std::string sources_of(const Line& line);            ///< "model+rapl"
std::string coverage_words(const Coverage& time);    ///< "97% measured, 3% unknown"

std::string cost_words(double cost, const Rates& rates);
std::string carbon_words(double grams);
/// "12.0 kWh (€3.60, 4.56 kg CO2e)"
std::string worth_of(Joules energy, const Worth& worth, const Rates& rates);

std::string cause_words(const KeptOn& cause);  ///< "container redis"
std::string cure_for(const KeptOn& cause);

/// What wattle saved and what more it could, a sentence for each scope.
std::vector<std::string> saving_sentences(const EnergyReport& report);
std::vector<std::string> saving_method(const EnergyReport& report);
/// What the series of rates do not cover.
std::vector<std::string> gaps_of(const EnergyReport& report);
/// What a reader must know before believing the totals.
std::vector<std::string> warnings_of(const EnergyReport& report);
/// The rates in use, and how to give those that are not.
std::vector<std::string> rate_notes(const EnergyReport& report);
std::string why_empty(const EnergyReport& report);

}  // namespace wattle::report
