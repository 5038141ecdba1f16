#include "history/slice.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <tuple>

namespace wattle::history {
namespace {

// With the numbers of slices that store.cpp keeps, these bound the size of a year.
constexpr std::size_t table_bytes = 32 << 10;
constexpr std::size_t table_bytes_of_a_day = 80 << 10;
constexpr std::size_t most_holders = 128;
constexpr std::size_t most_stretches = 2000;  // So a day keeps every one of 44 seconds or more.

// What slice.proto spends, at most, beside the text.
constexpr std::size_t bytes_per_key = 27;
constexpr std::size_t bytes_per_table = 56;

using Tables = std::map<TableId, Table>;
constexpr std::string_view others = "(others)";

bool is_label(const TableId& id) { return id.by == Grouping::label && !id.label.empty(); }

/// The map's places, in the order of `before`.
template <class Map, class Before>
auto ranked(Map& map, Before before) {
  std::vector<typename Map::iterator> places;
  for (auto place = map.begin(); place != map.end(); ++place) places.push_back(place);
  std::ranges::stable_sort(places, [&](auto a, auto b) { return before(a->second, b->second); });
  return places;
}

auto largest_first(Table& table) { return ranked(table.keyed, std::mem_fn(&Amount::exceeds)); }

// Containers can make up the names of labels too. Returns the bytes that the remaining tables' heads take.
std::size_t drop_small_labels(Tables& tables, std::size_t most_bytes) {
  std::vector<std::pair<Amount, Tables::iterator>> labels;
  std::size_t bytes = 0;
  for (auto place = tables.begin(); place != tables.end(); ++place) {
    if (is_label(place->first)) labels.emplace_back(place->second.sum(), place);
    bytes += bytes_per_table + place->first.label.size();
  }
  std::ranges::stable_sort(labels, std::mem_fn(&Amount::exceeds), [](auto& label) { return label.first; });
  std::map<EnergyScope, Amount> largest_dropped;
  for (; bytes > most_bytes && !labels.empty(); labels.pop_back()) {
    const auto& [sum, place] = labels.back();
    Amount& most = largest_dropped[place->first.scope];
    most = {std::max(most.cpu, sum.cpu), std::max(most.energy, sum.energy),
            std::max(most.measured, sum.measured)};
    bytes -= bytes_per_table + place->first.label.size();
    tables.erase(place);
  }
  for (const auto& [scope, most] : largest_dropped) tables[{Grouping::label, "", scope}].rest += most;
  return bytes;
}

// Tables share the room evenly, each with its largest keys first. What one does not need goes to the others.
void fold_tables(Tables& tables, std::size_t most_bytes) {
  constexpr std::size_t labels_per_share = 8;
  struct Claim {
    std::size_t depth;
    Table* table;
    std::map<std::string, Amount>::iterator key;
  };
  std::size_t bytes = drop_small_labels(tables, most_bytes / 3);
  std::vector<Claim> claims;
  for (auto& [id, table] : tables) {
    std::size_t depth = 0;
    for (const auto key : largest_first(table)) {
      depth += (bytes_per_key + key->first.size()) * (is_label(id) ? labels_per_share : 1);
      claims.push_back({depth, &table, key});
    }
  }
  std::ranges::stable_sort(claims, {}, &Claim::depth);
  for (const Claim& claim : claims) {
    bytes += bytes_per_key + claim.key->first.size();
    if (bytes <= most_bytes) continue;
    claim.table->rest += claim.key->second;
    claim.table->keyed.erase(claim.key);
  }
}

void drop_short_stretches(std::vector<Stretch>& stretches, std::size_t most) {
  if (stretches.size() <= most) return;
  // The first and the last may go on in a neighbour.
  const std::span inner(stretches.begin() + 1, stretches.end() - 1);
  std::ranges::stable_sort(inner, std::greater{}, &Stretch::length);
  stretches.erase(stretches.begin() + static_cast<std::ptrdiff_t>(most) - 1, stretches.end() - 1);
  std::ranges::sort(stretches, {}, &Stretch::from);
}

}  // namespace

Amount& Amount::operator+=(const Amount& other) {
  cpu += other.cpu;
  energy += other.energy;
  measured += other.measured;
  worth += other.worth;
  return *this;
}

bool Amount::exceeds(const Amount& other) const {
  return std::tie(energy, cpu) > std::tie(other.energy, other.cpu);
}

Amount Table::sum() const {
  Amount sum = rest;
  for (const auto& entry : keyed) sum += entry.second;
  return sum;
}

Table& Table::operator+=(const Table& other) {
  for (const auto& [key, amount] : other.keyed) keyed[key] += amount;
  rest += other.rest;
  return *this;
}

void Table::keep_largest(std::size_t most) {
  if (keyed.size() <= most) return;
  const auto keys = largest_first(*this);
  for (const auto key : std::span(keys).subspan(most)) {
    rest += key->second;
    keyed.erase(key);
  }
}

void add(Holders& sums, const Holders& more) {
  for (const auto& [holder, held] : more) {
    Held& sum = sums[holder];
    sum = {sum.time + held.time, sum.alone + held.alone};
  }
}

void keep_longest(Holders& holders, std::size_t most, Duration observed) {
  if (holders.size() <= most) return;
  const auto places = ranked(holders, [](const Held& a, const Held& b) {
    return std::tie(a.time, a.alone) > std::tie(b.time, b.alone);
  });
  Holders folded;
  for (const auto place : std::span(places).subspan(most)) {
    Held& sum = folded[{place->first.first, std::string(others)}];
    sum = {std::min(sum.time + place->second.time, observed), sum.alone + place->second.alone};
    holders.erase(place);
  }
  add(holders, folded);
  for (auto& [holder, held] : holders) held = {std::min(held.time, observed), std::min(held.alone, observed)};
}

void add(std::vector<HostEnergy>& sums, const HostEnergy& energy) {
  const auto same = std::ranges::find_if(
      sums, [&](const HostEnergy& sum) { return sum.source == energy.source && sum.scope == energy.scope; });
  if (same == sums.end())
    sums.push_back(energy);
  else
    *same += energy;
}

void extend(std::vector<Stretch>& stretches, const Stretch& next) {
  if (stretches.empty() || stretches.back().to < next.from)
    stretches.push_back(next);
  else
    stretches.back().to = std::max(stretches.back().to, next.to);
}

Slice& Slice::operator+=(const Slice& next) {
  last = next.last;
  observed += next.observed;
  busy += next.busy;
  for (const HostEnergy& sum : next.energy) add(energy, sum);
  for (const auto& [id, table] : next.tables) tables[id] += table;
  add(holders, next.holders);
  for (const Stretch& stretch : next.quiet) extend(quiet, stretch);
  return *this;
}

void Slice::fold(std::size_t slack) {
  fold_tables(tables, slack * (length == one_day ? table_bytes_of_a_day : table_bytes));
  keep_longest(holders, slack * most_holders, observed);
  drop_short_stretches(quiet, slack * most_stretches);
}

}  // namespace wattle::history
