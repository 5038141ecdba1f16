#include "history/query.hpp"

#include <unistd.h>

#include <cerrno>

#include "core/text.hpp"
#include "history/encoding.hpp"
#include "history/schema.hpp"
#include "history/summary.hpp"

namespace wattle::history {
namespace {

using platform::Database;
using platform::Row;

constexpr std::uint32_t most_rows_asked = 100'000;

struct Host {
  std::int64_t id = 0;
  std::string name;
  Stretch known;
};

/// One question, put to one moment's state of the file.
class Inquiry {
 public:
  Inquiry(Database& database, const HistoryQuery& query, Time now)
      : database_(database), query_(query), now_(now), period_{query.from, query.to} {}

  Result<HistoryAnswer> answer() {
    if (auto ready = find_hosts().and_then([this] { return widen(); }); !ready) return fail(ready.error());
    // The last minute or hour has not ended yet.
    const Stretch shown{period_.from, std::min(period_.to, std::max(query_.to, now_))};
    Summary summary(query_, shown, coarsest_);
    for (const Host& host : hosts_)
      if (auto added = add(host, summary); !added) return fail(added.error());
    return std::move(summary).answer();
  }

 private:
  Result<> find_hosts() {
    auto found = database_.query(
        "SELECT id, name, coalesce(removed, ?1), "
        "  min(coalesce((SELECT min(first) FROM slices WHERE host = hosts.id), ?1), "
        "      coalesce((SELECT min(since) FROM offs WHERE host = hosts.id), ?1)) "
        "FROM hosts ORDER BY name",
        {ticks(now_)}, [this](const Row& row) -> Result<> {
          if (query_.hosts.empty() || is_among(row.text(1), query_.hosts))
            hosts_.push_back({row.integer(0), row.text(1), {time_in(row, 3), time_in(row, 2)}});
          return {};
        });
    for (const std::string& name : query_.hosts)
      if (found && std::ranges::find(hosts_, name, &Host::name) == hosts_.end())
        return fail("there is no history of a host called " + in_quotes(name), "",
                    "name no host, to see all that have one");
    return found;
  }

  // No slice is split. Taking in one host's hour may cut into another's day, so it goes on until it rests.
  Result<> widen() {
    const auto take_in = [this](const Row& row) -> Result<> {
      if (row.is_null(0)) return {};
      period_ = {std::min(period_.from, time_in(row, 0)), std::max(period_.to, time_in(row, 1))};
      coarsest_ = std::max(coarsest_, Duration(row.integer(2)));
      return {};
    };
    for (Stretch before; std::exchange(before, period_) != period_;) {
      for (const Host& host : hosts_) {
        auto done = database_.query(
            "SELECT min(start), max(start + length), max(length) FROM "
            "  (SELECT first - first % length AS start, length FROM slices WHERE host = ?1 AND first >= ?2) "
            "WHERE start + length > ?3 AND start < ?4",
            {host.id, ticks(period_.from - one_day), ticks(period_.from), ticks(period_.to)}, take_in);
        if (!done) return done;
      }
    }
    return {};
  }

  Result<> add(const Host& host, Summary& summary) {
    const auto add_slice = [&](const Row& row) {
      return decode(row.text(0), [&](const TableId& table) { return summary.needs(table); })
          .map([&](const Slice& slice) { summary.add_slice(slice); });
    };
    const auto add_time_off = [&](const Row& row) -> Result<> {
      summary.add_time_off({time_in(row, 0), time_in(row, 1)}, row.is_null(2) ? never : time_in(row, 2));
      return {};
    };
    const std::int64_t from = ticks(period_.from);
    const std::int64_t to = ticks(period_.to);
    return database_
        .query("SELECT content FROM slices WHERE host = ? AND last >= ? AND first < ? ORDER BY first",
               {host.id, from - query_.idle_after.count(), to}, add_slice)
        .and_then([&] {
          return database_.query(
              "SELECT since, coalesce(until, ?) AS ended, by_hand_since FROM offs "
              "WHERE host = ? AND ended > ? AND since < ?",
              {ticks(now_), host.id, from, to}, add_time_off);
        })
        .and_then([&] {
          return number_from(database_, "SELECT count(*) FROM boots WHERE host = ? AND at >= ? AND at < ?",
                             {host.id, from, to});
        })
        .map([&](std::optional<std::int64_t> boots) {
          summary.end_host(host.name, host.known, static_cast<std::uint32_t>(boots.value_or(0)));
        });
  }

  Database& database_;
  const HistoryQuery& query_;
  Time now_;
  Stretch period_;
  Duration coarsest_ = one_minute;
  std::vector<Host> hosts_;
};

bool is_series(const std::vector<Tariff::Step>& steps) {
  return steps.empty() || (std::ranges::is_sorted(steps, {}, &Tariff::Step::from) &&
                           steps.front().from >= Time{} && steps.back().from <= latest_time);
}

Result<Database> open_to_read(const std::filesystem::path& state_folder) {
  const std::filesystem::path path = state_folder / file_name;
  if (::access(path.c_str(), R_OK) == 0) return Database::open_to_read(path, schema());
  const int code = errno;
  if (code == ENOENT)
    return fail("there is no history in " + printable(state_folder.native()),
                "no agent has recorded any there",
                "start wattle-agent and give it a minute, or name the state folder of the one that runs");
  return fail("cannot read " + printable(path.native()), errno_text(code),
              code == EACCES ? "run it with sudo" : "");
}

}  // namespace

Result<> check(const HistoryQuery& query) {
  const auto is_span = [](Duration span) { return span >= Duration::zero() && span <= longest_duration; };
  if (query.from >= query.to) return fail("the period is empty", "", "let it begin before it ends");
  if (query.from < Time{} || query.to > latest_time)
    return fail("the period is out of range", "", "keep it within the years 1970 to 9999");
  if (!is_span(query.step) || !is_span(query.idle_after))
    return fail("the step or the idle time is out of range", "", "give at most " + to_text(longest_duration));
  if (query.by == Grouping::label && query.label.empty()) return fail("no label is named to group by");
  if (!is_series(query.price) || !is_series(query.carbon))
    return fail("a series is out of order or out of range", "", "give its steps in order of time");
  if (query.most_rows > most_rows_asked)
    return fail("too many rows are asked for", "", "ask for at most " + std::to_string(most_rows_asked));
  return {};
}

Result<HistoryAnswer> query_file(const std::filesystem::path& state_folder, const HistoryQuery& query) {
  return query_file(state_folder, query, std::chrono::floor<Duration>(std::chrono::system_clock::now()));
}

Result<HistoryAnswer> query_file(const std::filesystem::path& state_folder, const HistoryQuery& query,
                                 Time now) {
  return check(query).and_then([&] { return open_to_read(state_folder); }).and_then([&](Database database) {
    return database.execute("BEGIN").and_then([&] { return Inquiry(database, query, now).answer(); });
  });
}

}  // namespace wattle::history
