#include "tests/coordinator/stores.hpp"

#include <thread>

#include "core/text.hpp"
#include "platform/process.hpp"
#include "platform/sql/postgres.hpp"
#include "platform/sql/postgres_session.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

class Server {
 public:
  Server() : url(trimmed(control("start").out)) {}
  Server(const Server&) = delete;
  ~Server() { control("stop"); }

 private:
  platform::Exit control(const std::string& verb) {
    return platform::run({{source_dir() / "scripts/lib/postgres.sh", verb, folder_.path()}})
        .value_or(platform::Exit{});
  }
  TempDir folder_;

 public:
  std::string url;
};

// The server frees the last holder's lock a moment after that has gone.
Result<platform::Database> lead(const std::string& url, const platform::Schema& schema) {
  platform::Candidate candidate({url}, schema, "a test");
  for (int tries = 0;; ++tries, std::this_thread::sleep_for(20ms)) {
    auto taken = candidate.try_to_lead();
    if (taken) return std::move(taken->database);
    if (taken.error().for_good || tries == 500) return fail(taken.error().why);
  }
}

}  // namespace

void on_each_database(const std::function<void(const OpenStore&)>& test) {
  {
    INFO("on SQLite");
    const TempDir folder;
    test([&](const platform::Schema& schema) {
      return platform::Database::open(folder / "store.sqlite", schema);
    });
  }
  if (!std::filesystem::exists("/usr/lib/postgresql"))
    return skip_aloud("the store on PostgreSQL, which is not installed");
  INFO("on PostgreSQL");
  static const Server server;
  REQUIRE(!server.url.empty());
  must(platform::PostgresSession({server.url}, "a test", "SELECT 1")
           .script("DROP SCHEMA public CASCADE; CREATE SCHEMA public"));
  test([](const platform::Schema& schema) { return lead(server.url, schema); });
}

}  // namespace wattle::test
