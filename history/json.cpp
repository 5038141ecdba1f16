#include "history/json.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <stdexcept>

#include "core/text.hpp"

namespace wattle::history {
namespace {

using Json = nlohmann::ordered_json;
template <std::size_t count>
using Names = std::array<std::string_view, count>;

constexpr Names<8> names(Grouping /*any*/) {
  return {"host", "job", "user", "group", "label", "container", "image", "project"};
}
constexpr Names<4> names(HistoryRow::Kind /*any*/) { return {"keyed", "unkeyed", "login", "rest"}; }
constexpr Names<4> names(KeptOn::Kind /*any*/) { return {"job", "container", "login", "system"}; }
constexpr Names<2> names(EnergyScope /*any*/) { return {"host", "cpu"}; }
constexpr auto names(EnergySource /*any*/) { return energy_source_names; }

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

template <class T>
concept IsQuantity = std::is_arithmetic_v<decltype(T::value)>;

// Each value's fields are listed once, for both directions.

void fields(Is<HistoryQuery> auto& query, auto field) {
  field("from_us", query.from);
  field("to_us", query.to);
  field("step_us", query.step);
  field("by", query.by);
  field("label", query.label);
  field("hosts", query.hosts);
  field("idle_after_us", query.idle_after);
  field("most_rows", query.most_rows);
  field("price", query.price);
  field("carbon", query.carbon);
}

void fields(Is<Tariff::Step> auto& step, auto field) {
  field("from_us", step.from);
  field("value", step.value);
}

void fields(Is<Charge> auto& charge, auto field) {
  field("amount", charge.amount);
  field("uncovered_joules", charge.uncovered);
}

void fields(Is<Worth> auto& worth, auto field) {
  field("price", worth.price);
  field("carbon", worth.carbon);
}

void fields(Is<ScopeWorth> auto& worth, auto field) {
  field("scope", worth.scope);
  field("containers", worth.containers);
  field("system", worth.system);
  field("idle", worth.idle);
}

void fields(Is<HostEnergy> auto& energy, auto field) {
  field("source", energy.source);
  field("scope", energy.scope);
  field("containers_joules", energy.containers);
  field("system_joules", energy.system);
  field("idle_joules", energy.idle);
  field("metered_us", energy.metered);
}

void fields(Is<HistoryRow> auto& row, auto field) {
  field("kind", row.kind);
  field("key", row.key);
  field("scope", row.scope);
  field("cpu_seconds", row.cpu);
  field("joules", row.energy);
  field("measured_joules", row.measured);
  field("worth", row.worth);
}

void fields(Is<KeptOn> auto& kept, auto field) {
  field("kind", kept.kind);
  field("name", kept.name);
  field("time_us", kept.time);
  field("alone_us", kept.alone);
}

void fields(Is<HostHistory> auto& host, auto field) {
  field("name", host.name);
  field("state", host.state);
  field("known_us", host.known);
  field("observed_us", host.observed);
  field("off_us", host.off);
  field("off_by_wattle_us", host.off_by_wattle);
  field("boots", host.boots);
  field("energy", host.energy);
  field("busy_seconds", host.busy);
  field("could_be_off_us", host.could_be_off);
  field("lulls", host.lulls);
  field("kept_on", host.kept_on);
  field("worth", host.worth);
  field("watt_off_by_wattle", host.watt_off_by_wattle);
  field("watt_could_be_off", host.watt_could_be_off);
}

void fields(Is<HistoryStep> auto& step, auto field) {
  field("start_us", step.start);
  field("length_us", step.length);
  field("energy", step.energy);
  field("observed_us", step.observed);
  field("off_us", step.off);
  field("could_be_off_us", step.could_be_off);
  field("worth", step.worth);
}

void fields(Is<HistoryAnswer> auto& answer, auto field) {
  field("from_us", answer.from);
  field("to_us", answer.to);
  field("hosts", answer.hosts);
  field("rows", answer.rows);
  field("timeline", answer.timeline);
  field("has_worth", answer.has_worth);
}

template <class T>
Json written(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::same_as<T, Time>) {
    return value.time_since_epoch().count();
  } else if constexpr (std::same_as<T, Duration>) {
    return value.count();
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    return value ? Json(*value) : Json();
  } else if constexpr (IsQuantity<T>) {
    return value.value;
  } else if constexpr (requires { value.begin(); }) {
    Json list = Json::array();
    for (const auto& each : value) list.push_back(written(each));
    return list;
  } else {
    Json object = Json::object();
    fields(value, [&](const char* name, const auto& member) {
      // Most answers have no worth, and a large one would take twice the bytes to say so.
      if constexpr (std::same_as<decltype(member), const Worth&>) {
        if (member == Worth{}) return;
      }
      object[name] = written(member);
    });
    return object;
  }
}

void require(bool holds, const Json& json) {
  if (!holds)
    throw std::invalid_argument("unexpected " +
                                in_quotes(json.is_string() ? json.get<std::string>() : json.type_name()));
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_integral_v<T> && !std::same_as<T, bool>) {
    require(json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()), json);
    json.get_to(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto known = names(value);
    const auto found = std::ranges::find(known, json.get<std::string>());
    require(found != known.end(), json);
    value = static_cast<T>(found - known.begin());
  } else if constexpr (std::same_as<T, Time> || std::same_as<T, Duration>) {
    std::int64_t count = 0;
    read(json, count);
    value = T(Duration(count));
  } else if constexpr (std::same_as<T, std::optional<double>>) {
    if (!json.is_null()) value = json.get<double>();
  } else if constexpr (IsQuantity<T>) {
    read(json, value.value);
  } else if constexpr (requires { value.begin(); }) {
    require(json.is_array(), json);
    for (const Json& each : json) read(each, value.emplace_back());
  } else {
    require(json.is_object(), json);
    fields(value, [&](const char* name, auto& member) {
      if (const auto found = json.find(name); found != json.end()) read(*found, member);
    });
  }
}

template <class T>
Result<T> parsed(const Json& json, const char* what) {
  try {
    T value;
    read(json, value);
    return value;
  } catch (const std::exception& error) {
    return fail(what, printable(error.what()), "use the same version of wattle and wattle-coordinator");
  }
}

}  // namespace

Json to_json(const HistoryQuery& query) { return written(query); }
Json to_json(const HistoryAnswer& answer) { return written(answer); }

Result<HistoryQuery> query_from_json(const Json& json) {
  return parsed<HistoryQuery>(json, "cannot read the question to the history");
}

Result<HistoryAnswer> answer_from_json(const Json& json) {
  return parsed<HistoryAnswer>(json, "cannot read the coordinator's history");
}

}  // namespace wattle::history
