#include "platform/sql/postgres_session.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>

#include <array>
#include <bit>
#include <condition_variable>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/password_file.hpp"

namespace wattle::platform {
namespace {

constexpr Duration ping_period = lease_time / 4;
constexpr int binary = 1;

/// Results come in binary: numbers with their most significant byte first.
class PostgresRow final : public Row {
 public:
  explicit PostgresRow(const PGresult* result) : result_(result) {}

  [[nodiscard]] bool is_null(int column) const override { return PQgetisnull(result_, 0, column) != 0; }
  [[nodiscard]] std::int64_t integer(int column) const override {
    std::uint64_t bits = 0;
    for (const unsigned char byte : text(column)) bits = bits << 8U | byte;
    return static_cast<std::int64_t>(bits);
  }
  [[nodiscard]] double real(int column) const override { return std::bit_cast<double>(integer(column)); }
  [[nodiscard]] std::string text(int column) const override {
    return {PQgetvalue(result_, 0, column), static_cast<std::size_t>(PQgetlength(result_, 0, column))};
  }

 private:
  const PGresult* result_;
};

/// Numbers go as text, so that the server can fit them to any column.
struct Parameters {
  explicit Parameters(SqlValues given) {
    numbers.reserve(given.size());
    for (const SqlValue& each : given) std::visit([this](auto value) { add(value); }, each.value);
  }

  void add(const char* data, std::size_t size, int format) {
    values.push_back(data);
    lengths.push_back(static_cast<int>(size));
    formats.push_back(format);
  }
  void add(std::monostate /*null*/) { add(nullptr, 0, 0); }
  void add(std::string_view bytes) { add(bytes.empty() ? "" : bytes.data(), bytes.size(), binary); }
  void add(Blob blob) { add(blob.bytes); }
  void add(auto number) { add(numbers.emplace_back(fmt::format("{}", number)).c_str(), 0, 0); }

  std::vector<std::string> numbers;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
};

std::string with_numbered_parameters(std::string_view sql) {
  std::string text;
  int count = 0;
  for (const char letter : sql) text += letter == '?' ? fmt::format("${}", ++count) : std::string(1, letter);
  return text;
}

std::string first_line(const char* message) {
  const std::string_view text = message == nullptr ? "" : message;
  return shortened(trimmed(text.substr(0, text.find('\n'))), 300);
}

}  // namespace

tl::unexpected<Error> PostgresSession::hang_up(std::string cause) {
  connection_.reset();
  prepared_.clear();
  if (lease_) lease_->lost = true;
  return fail(postgres_trouble, std::move(cause), "check the server, and [store] in the coordinator's file");
}

Result<> PostgresSession::connect_if_need_be() {
  if (connection_ && !lease_ && PQconsumeInput(connection_.get()) == 0) std::ignore = hang_up({});
  if (connection_) return {};
  if (lease_) return fail(postgres_trouble, "this coordinator no longer leads");
  const auto password =
      address_.password_file.empty() ? Result<std::string>() : read_password(address_.password_file);
  if (!password) return fail(password.error());
  // What stands before the URL is only a default.
  const std::array keys{"connect_timeout", "target_session_attrs",           "dbname", "application_name",
                        "password",        static_cast<const char*>(nullptr)};
  const std::array values{"3",           "read-write",      address_.url.c_str(),
                          name_.c_str(), password->c_str(), static_cast<const char*>(nullptr)};
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    return hang_up(first_line(PQerrorMessage(connection_.get())));
  PQsetnonblocking(connection_.get(), 1);
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  const auto set_up = receive(PQsendQuery(connection_.get(), setup_.c_str()) == 1, ignore_row);
  return set_up ? set_up : hang_up(set_up.error().cause);
}

bool PostgresSession::await(Time deadline) {
  for (;;) {
    const int unsent = PQflush(connection_.get());
    if (unsent == 0 && PQisBusy(connection_.get()) == 0) return true;
    const Duration left = deadline - now();
    if (unsent < 0 || left <= Duration::zero()) return false;
    pollfd wait{.fd = PQsocket(connection_.get()),
                .events = static_cast<short>(POLLIN | (unsent > 0 ? POLLOUT : 0))};
    ::poll(&wait, 1, static_cast<int>(left / 1ms) + 1);
    if (PQconsumeInput(connection_.get()) == 0) return false;
  }
}

Result<> PostgresSession::receive(bool sent, const Each& each, Duration patience) {
  const Time asked = now();
  if (sent) PQsetSingleRowMode(connection_.get());
  Result<> outcome;
  while (sent && await(now() + patience)) {
    const std::unique_ptr<PGresult, Releaser<PQclear>> result(PQgetResult(connection_.get()));
    if (!result && PQstatus(connection_.get()) != CONNECTION_OK) break;
    if (!result) {
      if (lease_) lease_->until = asked + lease_time;
      return outcome;
    }
    if (!outcome) continue;
    if (PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE) outcome = each(PostgresRow(result.get()));
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
      outcome =
          fail(postgres_trouble, first_line(PQresultErrorMessage(result.get())), "see the server's log");
  }
  const std::string said = outcome ? first_line(PQerrorMessage(connection_.get())) : outcome.error().cause;
  return hang_up(said.empty() ? "it does not answer" : said);
}

Result<> PostgresSession::script(const std::string& sql, Duration patience) {
  const std::lock_guard lock(mutex_);
  return connect_if_need_be().and_then(
      [&] { return receive(PQsendQuery(connection_.get(), sql.c_str()) == 1, ignore_row, patience); });
}

Result<> PostgresSession::query(std::string_view sql, SqlValues values, const Each& each) {
  const std::lock_guard lock(mutex_);
  if (auto connected = connect_if_need_be(); !connected) return connected;
  auto statement = prepared_.find(sql);
  if (statement == prepared_.end()) {
    const std::string name = fmt::format("s{}", prepared_.size());
    const bool sent = PQsendPrepare(connection_.get(), name.c_str(), with_numbered_parameters(sql).c_str(), 0,
                                    nullptr) == 1;
    if (auto prepared = receive(sent, ignore_row); !prepared) return prepared;
    statement = prepared_.emplace(sql, name).first;
  }
  const Parameters given(values);
  return receive(
      PQsendQueryPrepared(connection_.get(), statement->second.c_str(), static_cast<int>(values.size()),
                          given.values.data(), given.lengths.data(), given.formats.data(), binary) == 1,
      each);
}

Result<> PostgresSession::put(std::string_view table, SqlValues values) {
  auto known = puts_.find(table);
  if (known == puts_.end()) {
    std::vector<std::string> settings;
    const auto add = [&](const Row& row) {
      settings.push_back(fmt::format("{0} = excluded.{0}", row.text(0)));
      return Result<>{};
    };
    if (auto listed = query("SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = to_regclass(?) "
                            "AND attnum > 0 AND NOT attisdropped",
                            {table}, add);
        !listed)
      return listed;
    known =
        puts_
            .emplace(table,
                     fmt::format(
                         "INSERT INTO {0} VALUES ({1}) ON CONFLICT ON CONSTRAINT {0}_pkey DO UPDATE SET {2}",
                         table, placeholders(values.size()), fmt::join(settings, ", ")))
            .first;
  }
  return query(known->second, values, ignore_row);
}

std::string_view PostgresSession::opening(Purpose purpose) const {
  return purpose == Purpose::write ? "BEGIN" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
}

void PostgresSession::keep_alive(const std::stop_token& stop) {
  std::mutex own;
  std::unique_lock asleep(own);
  while (!lease_->lost && !std::condition_variable_any().wait_for(asleep, stop, ping_period,
                                                                  [&] { return stop.stop_requested(); }))
    std::ignore = script("SELECT 1");
}

std::shared_ptr<const LeadersLease> PostgresSession::hold() {
  lease_ = std::make_shared<LeadersLease>();
  keeper_ = std::jthread([this](const std::stop_token& stop) { keep_alive(stop); });
  return lease_;
}

}  // namespace wattle::platform
