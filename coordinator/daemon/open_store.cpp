#include "coordinator/daemon/open_store.hpp"

#include "coordinator/store/keys.hpp"
#include "coordinator/store/schema.hpp"
#include "platform/host_name.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::coordinator {

std::unique_ptr<platform::Candidate> candidate_for(const platform::CoordinatorConfig& config) {
  return std::make_unique<platform::Candidate>(
      platform::PostgresAddress{config.store.url, config.store.password_file}, store_schema(),
      "the coordinator on " + platform::own_host_name());
}

Result<platform::Lead> lead_alone(const platform::CoordinatorConfig& config) {
  return platform::Database::open(sqlite_file(config), store_schema()).map([](platform::Database database) {
    return platform::Lead{std::move(database)};
  });
}

Result<platform::Database> open_reader(const platform::CoordinatorConfig& config) {
  if (!is_shared(config)) return platform::Database::open(sqlite_file(config), store_schema());
  return platform::open_postgres_to_read({config.store.url, config.store.password_file}, store_schema());
}

Result<platform::KeyPair> own_keys(const platform::CoordinatorConfig& config, platform::Database& store) {
  if (!is_shared(config)) return platform::load_or_make_key_file(key_file(config));
  const auto stored = read_own_keys(store);
  if (!stored) return fail(stored.error());
  if (*stored) return **stored;
  if (platform::may_exist(sqlite_file(config))) {
    return fail(
        "the store in PostgreSQL is new, and " + sqlite_file(config).string() + " has not been moved there",
        "", "run `wattle-coordinator --move-store`, or move that file away to start afresh");
  }
  const auto keys = platform::KeyPair::generate();
  return write_own_keys(store, keys).map([&] { return keys; });
}

}  // namespace wattle::coordinator
