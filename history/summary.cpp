#include "history/summary.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace wattle::history {
namespace {

constexpr std::int64_t most_steps = 2000;
constexpr std::size_t most_holders_shown = 20;
// While adding up, twice as many are held, and then the smaller half is folded.
constexpr std::size_t keys_held = 100'000;
constexpr std::size_t holders_held = 2000;

Duration step_for(const HistoryQuery& query, Stretch period, Duration coarsest) {
  const Duration least = std::max({query.step, period.length() / most_steps, coarsest});
  return (least + coarsest - 1us) / coarsest * coarsest;
}

// The difference of two sums of the same numbers is rounding, and is taken as nothing.
Amount less(const Amount& whole, const Amount& part) {
  const auto minus = [](auto a, auto b) { return a - b > a * 1e-9 ? a - b : decltype(a){}; };
  Amount rest{minus(whole.cpu, part.cpu), minus(whole.energy, part.energy),
              minus(whole.measured, part.measured)};
  if (rest.energy > Joules{}) (rest.worth = whole.worth) -= part.worth;
  return rest;
}

std::shared_ptr<const Tariff> tariff_of(const std::vector<Tariff::Step>& steps) {
  return steps.empty() ? nullptr : std::make_shared<const Tariff>(steps, steps.back().from);
}

Amount valued(Amount amount, const Worth& of_a_joule) {
  amount.worth = of_a_joule * amount.energy.value;
  return amount;
}

void add_valued(Table& sums, const Table& table, const Worth& of_a_joule) {
  for (const auto& [key, amount] : table.keyed) sums.keyed[key] += valued(amount, of_a_joule);
  sums.rest += valued(table.rest, of_a_joule);
}

void add_valued(std::vector<ScopeWorth>& sums, const HostEnergy& energy, const Worth& of_a_joule) {
  auto sum = std::ranges::find(sums, energy.scope, &ScopeWorth::scope);
  if (sum == sums.end()) sum = sums.insert(sum, {energy.scope});
  sum->containers += of_a_joule * energy.containers.value;
  sum->system += of_a_joule * energy.system.value;
  sum->idle += of_a_joule * energy.idle.value;
}

const Table& table_of(const Slice& slice, const TableId& id) {
  static const Table none;
  const auto found = slice.tables.find(id);
  return found == slice.tables.end() ? none : found->second;
}

}  // namespace

Summary::Summary(const HistoryQuery& query, Stretch period, Duration coarsest)
    : query_(query),
      period_(period),
      step_(step_for(query, period, coarsest)),
      tariffs_{tariff_of(query.price), tariff_of(query.carbon)},
      answer_{.from = period.from, .to = period.to, .has_worth = tariffs_.price || tariffs_.carbon} {
  for (Time start = period.from; start < period.to;) {
    const Time end = std::min(round_down(start, step_) + step_, period.to);
    answer_.timeline.push_back({.start = start, .length = end - start});
    start = end;
  }
}

bool Summary::needs(const TableId& table) const {
  return table.by == Grouping::host ||
         (table.by == query_.by && (table.label.empty() || table.label == query_.label));
}

std::size_t Summary::step_at(Time time) const {
  const auto place = static_cast<std::size_t>((time - round_down(period_.from, step_)) / step_);
  return std::min(place, answer_.timeline.size() - 1);
}

void Summary::spread(Stretch stretch, Duration HistoryStep::*field) {
  const std::size_t last = step_at(std::max(stretch.to, period_.from));
  for (std::size_t place = step_at(std::max(stretch.from, period_.from)); place <= last; ++place) {
    HistoryStep& step = answer_.timeline[place];
    step.*field += stretch.overlap({step.start, step.start + step.length});
  }
}

// The history does not say when in a slice its energy was used, so it is spread evenly.
Worth Summary::worth_of_a_joule(const Slice& slice) const {
  const Time end =
      std::clamp(slice.last, slice.first + 1us, round_down(slice.first, slice.length) + slice.length);
  return tariffs_.worth_of(Joules{1} / (end - slice.first), slice.first, end);
}

Worth Summary::worth_of_a_watt(Stretch stretch) const {
  return tariffs_.worth_of(Watts{1}, std::max(stretch.from, period_.from), std::min(stretch.to, period_.to));
}

void Summary::add_slice(const Slice& slice) {
  for (const Stretch& stretch : slice.quiet) {
    // Streams overlap after the clock was set back. No moment counts twice.
    if (quiet_.empty() || stretch.to > quiet_.back().to) extend(quiet_, stretch);
  }
  if (slice.first < period_.from) return;
  HistoryStep& step = answer_.timeline[step_at(slice.first)];
  step.observed += slice.observed;
  host_.observed += slice.observed;
  host_.busy += slice.busy;
  const Worth of_a_joule = worth_of_a_joule(slice);
  for (const HostEnergy& energy : slice.energy) {
    add(step.energy, energy);
    add(host_.energy, energy);
    if (!answer_.has_worth) continue;
    add_valued(step.worth, energy, of_a_joule);
    add_valued(host_.worth, energy, of_a_joule);
  }
  add(holders_, slice.holders);
  if (holders_.size() > 2 * holders_held) keep_longest(holders_, holders_held, host_.observed);
  add_tables(slice, of_a_joule);
}

void Summary::add_tables(const Slice& slice, const Worth& of_a_joule) {
  const bool by_label = query_.by == Grouping::label;
  for (const EnergyScope scope : {EnergyScope::host, EnergyScope::cpu}) {
    const Amount containers = valued(table_of(slice, {Grouping::host, "", scope}).rest, of_a_joule);
    Sums& sums = sums_[scope];
    sums.containers += containers;
    host_containers_[scope] += containers;
    if (query_.by == Grouping::host) continue;

    const TableId asked_for{query_.by, by_label ? query_.label : "", scope};
    const Table& table = table_of(slice, asked_for);
    add_valued(sums.keyed, table, of_a_joule);
    add_valued(sums.logins, table_of(slice, {query_.by, "", scope, true}), of_a_joule);
    if (by_label) {
      // This much may have carried the label, so it is not called unkeyed.
      const Amount& lost = table_of(slice, {Grouping::label, "", scope}).rest;
      sums.keyed.rest += valued(less(lost, less(lost, less(containers, table.sum()))), of_a_joule);
    }
    for (Table* each : {&sums.keyed, &sums.logins})
      if (each->keyed.size() > 2 * keys_held) each->keep_largest(keys_held);
  }
}

void Summary::add_time_off(Stretch off, Time by_hand_since) {
  host_.off += off.overlap(period_);
  const Stretch by_wattle{off.from, std::min(off.to, by_hand_since)};
  host_.off_by_wattle += by_wattle.overlap(period_);
  host_.watt_off_by_wattle += worth_of_a_watt(by_wattle);
  spread(off, &HistoryStep::off);
}

void Summary::end_host(const std::string& name, Stretch known, std::uint32_t boots) {
  host_.name = name;
  host_.boots = boots;
  host_.known = std::max(known.overlap(period_), host_.observed + host_.off);
  for (const Stretch& quiet : std::exchange(quiet_, {})) {
    const Stretch lull{quiet.from + query_.idle_after, quiet.to};
    if (lull.overlap(period_) == Duration::zero()) continue;
    host_.could_be_off += lull.overlap(period_);
    host_.watt_could_be_off += worth_of_a_watt(lull);
    ++host_.lulls;
    spread(lull, &HistoryStep::could_be_off);
  }
  host_.could_be_off = std::min(host_.could_be_off, host_.observed);

  keep_longest(holders_, most_holders_shown, host_.observed);
  for (const auto& [holder, held] : std::exchange(holders_, {}))
    host_.kept_on.push_back({holder.first, holder.second, held.time, held.alone});
  std::ranges::stable_sort(host_.kept_on, std::greater{},
                           [](const KeptOn& kept) { return std::pair(kept.time, kept.alone); });

  for (const auto& [scope, amount] : std::exchange(host_containers_, {}))
    if (query_.by == Grouping::host && amount != Amount{}) sums_[scope].keyed.keyed[name] = amount;
  answer_.hosts.push_back(std::exchange(host_, {}));
}

void Summary::add_rows(EnergyScope scope) {
  using Kind = HistoryRow::Kind;
  const auto add_row = [&](Kind kind, const std::string& key, const Amount& amount) {
    if (kind == Kind::keyed || amount != Amount{})
      answer_.rows.push_back({kind, key, scope, amount.cpu, amount.energy, amount.measured, amount.worth});
  };
  Sums& sums = sums_[scope];
  sums.keyed.keep_largest(query_.most_rows);
  sums.logins.keep_largest(query_.most_rows);
  for (const auto& [key, amount] : sums.keyed.keyed) add_row(Kind::keyed, key, amount);
  for (const auto& [key, amount] : sums.logins.keyed) add_row(Kind::login, key, amount);
  add_row(Kind::rest, "", sums.keyed.rest);
  add_row(Kind::login, "(others)", sums.logins.rest);
  add_row(Kind::unkeyed, "", less(sums.containers, sums.keyed.sum()));
}

HistoryAnswer Summary::answer() && {
  add_rows(EnergyScope::host);
  add_rows(EnergyScope::cpu);
  std::ranges::stable_sort(answer_.rows, std::greater{},
                           [](const HistoryRow& row) { return std::pair(row.energy, row.cpu); });
  return std::move(answer_);
}

}  // namespace wattle::history
