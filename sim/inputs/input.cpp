#include "sim/inputs/input.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.hpp"
#include "sim/inputs/content.hpp"
#include "sim/inputs/formats/formats.hpp"
#include "sim/inputs/recognise.hpp"
#include "sim/inputs/tar.hpp"

namespace wattle::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = 100'000;
constexpr std::size_t most_files_named = 100;

bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

/// Gathers one input from a file, or from all the files of a folder or an archive.
class InputReader {
 public:
  Result<Input> read(const std::string& name) {
    std::error_code is_no_folder;
    const auto done =
        name != "-" && fs::is_directory(name, is_no_folder) ? read_folder(name) : read_path(name, false);
    if (!done) return fail(done.error());
    if (broken_job_file_ && (format_.empty() || format_ == job_file_format)) return fail(*broken_job_file_);
    if (!hidden_.empty())
      log_.assume(fmt::format("What is hidden is not read: {}.", shortened(hidden_, 400)));
    Input input{
        .name = name, .format = std::string(format_), .sha256 = hash_.hexadecimal(), .skipped = log_.skipped};
    if (scenario_) {
      input.content = std::make_shared<InputContent>(std::move(*scenario_));
      return input;
    }
    if (log_.jobs.empty()) return explain_no_jobs();
    std::stable_sort(log_.jobs.begin(), log_.jobs.end(),
                     [](const auto& a, const auto& b) { return a.arrival < b.arrival; });
    if (log_.jobs.back().arrival - log_.jobs.front().arrival > longest_duration)
      return refuse(fmt::format("its jobs arrive over more than a hundred years, from job {} to job {}",
                                in_quotes(log_.jobs.front().name), in_quotes(log_.jobs.back().name)),
                    "check the times of those two");
    input.content = std::make_shared<InputContent>(std::move(log_));
    return input;
  }

 private:
  Result<> read_folder(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code trouble;
    for (fs::recursive_directory_iterator entry(folder, trouble), end; !trouble && entry != end;
         entry.increment(trouble)) {
      std::error_code is_no_file;
      if (is_hidden(entry->path())) entry.disable_recursion_pending();
      if (is_hidden(entry->path()) || !entry->is_directory(is_no_file) || entry->is_symlink(is_no_file))
        files.push_back(entry->path());
      if (files.size() > most_files)
        return refuse(fmt::format("it holds over {} files", most_files), "check the path");
    }
    if (trouble) return refuse(trouble.message(), "check its owner and mode");
    std::sort(files.begin(), files.end());
    for (const fs::path& file : files) {
      if (is_hidden(file))
        note_hidden(file);
      else if (!fs::is_regular_file(file, trouble))
        pass_over(file, "is no plain file");
      else if (auto done = read_path(file, true); !done)
        return done;
    }
    return {};
  }

  void note_hidden(const fs::path& file) {
    hidden_.append(hidden_.empty() ? "" : ", ").append(in_quotes(file.filename().native()));
  }

  void pass_over(const fs::path& file, std::string_view why) {
    log_.skip(++passed_over_ <= most_files_named
                  ? fmt::format("it is the whole of {}, which {}", printable(file.native()), why)
                  : "it is one more whole file that holds no jobs",
              1);
  }

  Result<> read_path(const std::string& path, bool among_others) {
    Stream file(file_bytes(path, hash_));
    auto done = read_bytes(path, file, among_others, true);
    return among_others ? naming(path, done) : done;
  }

  static Result<> naming(const std::string& path, Result<> done) {
    if (!done && done.error().what.empty())
      done.error().cause = fmt::format("{}: {}", printable(path), done.error().cause);
    return done;
  }

  Result<> read_bytes(const std::string& path, Stream& bytes, bool among_others, bool may_be_archive) {
    Stream plain(unzipped(bytes));
    Result<> done;
    if (may_be_archive && is_tar(plain)) {
      done = each_in_tar(plain, [&](const std::string& inner, Stream& file) {
        if (is_hidden(inner)) note_hidden(inner);
        return is_hidden(inner) ? Result<>{} : naming(inner, read_bytes(inner, file, true, false));
      });
    } else {
      Stream text(as_utf8(plain));
      done = read_text(path, text, among_others);
      if (!text.state()) return text.state();
    }
    // Only its end shows whether gzip data is whole.
    if (done) plain.drain();
    return plain.state() ? done : plain.state();
  }

  Result<> read_text(const std::string& path, Stream& text, bool among_others) {
    if (!among_others && is_scenario(text)) {
      format_ = "scenario";
      return read_scenario(text).map([&](Scenario&& scenario) { scenario_ = std::move(scenario); });
    }
    const auto format = recognise_log(text, path == "-" ? "stdin" : path);
    if (!format && !among_others) return fail(format.error());
    if (!format) {
      if (!first_unknown_) first_unknown_ = naming(path, fail(format.error())).error();
      // It is a fault only among job files, and those may be still to come.
      if (!broken_job_file_ && lower_case(fs::path(path).extension().native()) == ".toml") {
        Log unused;
        if (auto parsed = read_job_text(text, path, unused); !parsed) broken_job_file_ = parsed.error();
      }
      pass_over(path, "holds no jobs");
      return {};
    }
    if (!format_.empty() && format_ != format->name)
      return refuse(fmt::format("it is a {}, and a file before it a {}", format->name, format_),
                    "give files of one format");
    if (!format_.empty() && !format->one_of_many)
      return refuse(fmt::format("it is a second {}", format->name),
                    "give one file; `cat` can join the parts of one log");
    format_ = format->name;
    return format->read(log_);
  }

  [[nodiscard]] tl::unexpected<Error> explain_no_jobs() const {
    if (format_.empty())
      return first_unknown_ ? fail(*first_unknown_) : refuse("it holds no files", "check the path");
    const std::string cause = fmt::format("it reads as {}, but has no usable row", format_);
    if (log_.skipped.empty()) return refuse(cause, "give a log with finished jobs");
    const auto& [reason, rows] =
        *std::max_element(log_.skipped.begin(), log_.skipped.end(),
                          [](const auto& a, const auto& b) { return a.second.count < b.second.count; });
    return refuse(fmt::format("{}: line {} is skipped since {}", cause, rows.first_line, reason),
                  "see docs/inputs.md");
  }

  Sha256 hash_;
  std::string_view format_;
  std::optional<Scenario> scenario_;
  Log log_;
  std::optional<Error> first_unknown_;
  std::optional<Error> broken_job_file_;
  std::string hidden_;
  std::size_t passed_over_ = 0;
};

}  // namespace

std::uint64_t Input::skipped_rows() const {
  std::uint64_t sum = 0;
  for (const auto& entry : skipped) sum += entry.second.count;
  return sum;
}

Result<Input> read_input(const std::string& name) {
  if (constexpr std::string_view prefix = "generate:"; name.starts_with(prefix)) {
    return parse_workload_kind(name.substr(prefix.size())).map([&](WorkloadKind kind) {
      return Input{
          .name = name, .format = "generated workload", .content = std::make_shared<InputContent>(kind)};
    });
  }
  return InputReader().read(name).map_error([&](Error error) { return named(std::move(error), name); });
}

}  // namespace wattle::sim
