#pragma once

// One connection through libpq. Only postgres.cpp includes this.

#include <libpq-fe.h>

#include <map>
#include <mutex>
#include <thread>

#include "platform/releaser.hpp"
#include "platform/sql/connection.hpp"
#include "platform/sql/postgres.hpp"

namespace wattle::platform {

inline constexpr const char* postgres_trouble = "cannot use the store in PostgreSQL";

class PostgresSession final : public SqlConnection {
 public:
  using Each = std::function<Result<>(const Row&)>;
  /// The longest silence of the server.
  static constexpr Duration usual_patience = 10s;

  /// `setup` runs on each new connection.
  PostgresSession(PostgresAddress address, std::string name, std::string setup)
      : address_(std::move(address)), name_(std::move(name)), setup_(std::move(setup)) {}

  Result<> query(std::string_view sql, SqlValues values, const Each& each) override;
  Result<> put(std::string_view table, SqlValues values) override;
  [[nodiscard]] std::string_view opening(Purpose purpose) const override;
  /// Several statements, as one transaction.
  Result<> script(const std::string& sql, Duration patience = usual_patience);

  /// From now on it keeps this connection alive, and makes no other.
  std::shared_ptr<const LeadersLease> hold();

 private:
  Result<> connect_if_need_be();
  /// Reads all results of what has been sent.
  Result<> receive(bool sent, const Each& each, Duration patience = usual_patience);
  bool await(Time deadline);
  tl::unexpected<Error> hang_up(std::string cause);
  void keep_alive(const std::stop_token& stop);

  PostgresAddress address_;
  std::string name_;
  std::string setup_;
  std::mutex mutex_;
  std::unique_ptr<PGconn, Releaser<PQfinish>> connection_;
  std::map<std::string, std::string, std::less<>> prepared_;  ///< Their names, by their text.
  std::map<std::string, std::string, std::less<>> puts_;
  std::shared_ptr<LeadersLease> lease_;
  std::jthread keeper_;
};

}  // namespace wattle::platform
