#include "coordinator/daemon/metrics/store_figures.hpp"

#include "coordinator/daemon/schema.hpp"
#include "coordinator/logic/job.hpp"

namespace wattle::coordinator {
namespace {

constexpr const char* last_event_query = "SELECT coalesce(max(id), 0) FROM events";
constexpr const char* paused_query = "SELECT coalesce(sum(paused), 0) FROM task_moves";

Result<std::int64_t> number_from(platform::Database& database, const char* query) {
  std::int64_t number = 0;
  const auto read = database.query(query, {}, [&](const platform::Row& row) {
    number = row.integer(0);
    return Result<>{};
  });
  return read.map([&] { return number; });
}

std::optional<Bytes> size_of(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  return error ? std::nullopt : std::optional(Bytes{static_cast<std::int64_t>(size)});
}

}  // namespace

Result<StoreWatch> StoreWatch::open(const std::filesystem::path& path) {
  auto database = platform::Database::open(path, store_schema());
  if (!database) return fail(database.error());
  const auto last = number_from(*database, last_event_query);
  if (!last) return fail(last.error());
  const auto paused = number_from(*database, paused_query);
  if (!paused) return fail(paused.error());
  return StoreWatch(path, std::move(*database), *last, Duration{*paused});
}

StoreWatch::StoreWatch(std::filesystem::path path, platform::Database database, std::int64_t last_event,
                       Duration paused_before)
    : path_(std::move(path)),
      database_(std::move(database)),
      last_event_(last_event),
      paused_before_(paused_before) {
  // Prometheus sees no increase in a series that begins at 1.
  for (const TaskState result :
       {TaskState::done, TaskState::failed, TaskState::unknown, TaskState::cancelled, TaskState::rejected})
    figures_.jobs_ended[std::string(name_of(result))] = 0;
}

Result<> StoreWatch::count_ended_jobs(std::int64_t last, StoreFigures& counted) {
  return database_.query(
      "SELECT substr(kind, 5), count(*), count(*) FILTER (WHERE ended > deadline) "
      "FROM events JOIN jobs ON jobs.id = job WHERE events.id > ? AND events.id <= ? AND kind GLOB 'job.*' "
      "GROUP BY kind",
      {last_event_, last}, [&](const platform::Row& row) {
        if (const auto result = counted.jobs_ended.find(row.text(0)); result != counted.jobs_ended.end()) {
          result->second += row.integer(1);
          counted.jobs_ended_late += row.integer(2);
        }
        return Result<>{};
      });
}

Result<> StoreWatch::count_moves(std::int64_t last, StoreFigures& counted) {
  const auto paused = number_from(database_, paused_query);
  if (!paused) return fail(paused.error());
  counted.paused = std::max(counted.paused, Duration{*paused} - paused_before_);
  return database_.query(
      "SELECT count(*) FILTER (WHERE kind = 'task.moved'), count(*) FILTER (WHERE kind = 'task.move_failed') "
      "FROM events WHERE id > ? AND id <= ?",
      {last_event_, last}, [&](const platform::Row& row) {
        counted.moves_done += row.integer(0);
        counted.moves_failed += row.integer(1);
        return Result<>{};
      });
}

void StoreWatch::count_news() {
  const auto last = number_from(database_, last_event_query);
  if (!last || *last == last_event_) return;
  StoreFigures counted = figures_;
  if (!count_ended_jobs(*last, counted) || !count_moves(*last, counted)) return;
  figures_ = std::move(counted);
  last_event_ = *last;
}

const StoreFigures& StoreWatch::read() {
  count_news();
  figures_.size = size_of(path_);
  if (figures_.size) *figures_.size += size_of(path_.native() + "-wal").value_or(Bytes{});
  std::error_code error;
  const std::uintmax_t free = std::filesystem::space(path_, error).available;
  figures_.free = error ? std::nullopt : std::optional(Bytes{static_cast<std::int64_t>(free)});
  return figures_;
}

}  // namespace wattle::coordinator
