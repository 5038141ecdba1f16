#include "cli/log_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/output.hpp"

namespace wattle::cli {
namespace {

using platform::LogStream;

void write_to_stream(LogStream stream, std::string_view text) {
  if (stream == LogStream::out) return print_now(text);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void say_evicted(const std::string& task, std::string_view when = {}) {
  fmt::print(stderr, "wattle: if {} wrote anything{}, it has since made way for newer logs ([logs] quota)\n",
             task, when);
}

}  // namespace

LogPrinter printer_for(const std::string& name, bool one_of_many, bool as_json, bool raw) {
  if (as_json) {
    return {
        {}, [name](LogStream stream, std::string_view text) {
          print_json_line(
              {{"task", name}, {"stream", stream == LogStream::err ? "stderr" : "stdout"}, {"text", text}});
        }};
  }
  return {{.prefix = one_of_many ? name + " | " : "",
           .tame = {!raw && isatty(STDOUT_FILENO) == 1, !raw && isatty(STDERR_FILENO) == 1}},
          write_to_stream};
}

LogReader::LogReader(Client& client, std::uint64_t job, const std::vector<Json>& tasks, bool as_json,
                     bool raw)
    : client_(client), job_(job) {
  for (const Json& task : tasks) {
    const std::string name = cell(task.at("name"));
    cursors_.push_back({.task = task.at("index"),
                        .name = name,
                        .printer = printer_for(name, tasks.size() > 1, as_json, raw)});
  }
}

Fallible<bool> LogReader::catch_up() {
  bool news = false;
  for (Cursor& cursor : cursors_) {
    if (cursor.finished) continue;
    const auto got = catch_up(cursor);
    if (!got) return got;
    news |= *got;
  }
  return news;
}

Fallible<bool> LogReader::catch_up(Cursor& cursor) {
  for (bool news = false;;) {
    const auto piece = client_.call(
        "job.logs",
        {{"job", job_}, {"task", cursor.task}, {"attempt", cursor.attempt}, {"offset", cursor.offset}});
    if (!piece) return failed(piece.error());
    if (const std::uint64_t attempt = piece->at("attempt");
        std::exchange(cursor.attempt, attempt) != attempt) {
      // A checkpoint can fall in the middle of a line.
      if (!piece->value("same_program", false)) cursor.printer.finish();
      cursor.decoder = {};
      cursor.offset = 0;
    }
    if (piece->value("earlier_evicted", false)) say_evicted(cursor.name, " before it moved");
    const auto frames = cursor.decoder.feed(client_.payload());
    if (!frames) return failed({frames.error()});
    for (const platform::LogFrame& frame : *frames) cursor.printer.print(frame);
    cursor.offset += client_.payload().size();
    news |= !frames->empty();
    if (piece->at("more").get<bool>()) continue;

    cursor.finished = piece->at("finished");
    if (cursor.finished) cursor.printer.finish();
    if (cursor.finished && piece->at("evicted").get<bool>()) say_evicted(cursor.name);
    return news;
  }
}

bool LogReader::finished() const {
  return std::all_of(cursors_.begin(), cursors_.end(), [](const Cursor& cursor) { return cursor.finished; });
}

void LogReader::flush() {
  for (Cursor& cursor : cursors_) cursor.printer.finish();
}

}  // namespace wattle::cli
