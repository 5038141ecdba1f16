#include "coordinator/daemon/metrics/store_figures.hpp"

#include "coordinator/logic/job.hpp"

namespace wattle::coordinator {
namespace {

constexpr const char* last_event_query = "SELECT coalesce(max(id), 0) FROM events";
constexpr const char* paused_query = "SELECT CAST(coalesce(sum(paused), 0) AS BIGINT) FROM task_moves";

std::optional<Bytes> size_of(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  return error ? std::nullopt : std::optional(Bytes{static_cast<std::int64_t>(size)});
}

}  // namespace

Result<StoreWatch> StoreWatch::open(platform::Database database, const std::filesystem::path& path) {
  const auto last = database.number(last_event_query);
  if (!last) return fail(last.error());
  const auto paused = database.number(paused_query);
  if (!paused) return fail(paused.error());
  return StoreWatch(path, std::move(database), *last, Duration{*paused});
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
      "SELECT kind, count(*), count(*) FILTER (WHERE ended > deadline) "
      "FROM events JOIN jobs ON jobs.id = job WHERE events.id > ? AND events.id <= ? "
      "GROUP BY kind",
      {last_event_, last}, [&](const platform::Row& row) {
        const std::string kind = row.text(0);
        if (const auto result = counted.jobs_ended.find(kind.starts_with("job.") ? kind.substr(4) : "");
            result != counted.jobs_ended.end()) {
          result->second += row.integer(1);
          counted.jobs_ended_late += row.integer(2);
        }
        return Result<>{};
      });
}

Result<> StoreWatch::count_moves(std::int64_t last, StoreFigures& counted) {
  const auto paused = database_.number(paused_query);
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
  const auto last = database_.number(last_event_query);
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
