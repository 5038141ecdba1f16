#include "coordinator/daemon/log_store.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using coordinator::LogStore;

// It keeps its place as `wattle logs` always has.
struct Follower {
  TempDir folder;
  LogStore store = must(LogStore::open(folder.path(), 3_MiB));
  AttemptId attempt{};
  std::uint64_t offset = 0;
  int evictions = 0;

  void write(std::uint64_t to, std::uint64_t at, std::string bytes) {
    must(store.append({.attempt = AttemptId{to}, .offset = at, .bytes = std::move(bytes)}));
  }

  std::string news(std::initializer_list<std::uint64_t> ids) {
    std::vector<AttemptId> attempts;
    for (const std::uint64_t id : ids) attempts.push_back(AttemptId{id});
    std::string text;
    for (bool more = true; more;) {
      const LogStore::Piece piece = must(store.read_on(attempts, attempt, offset));
      offset = (std::exchange(attempt, piece.attempt) == piece.attempt ? offset : 0) + piece.bytes.size();
      evictions += piece.earlier_evicted ? 1 : 0;
      text += piece.bytes;
      more = piece.more;
    }
    return text;
  }
};

TEST_CASE_FIXTURE(Follower, "a follower gets the end of the log that a move has left, and then the next") {
  CHECK(news({0}) == "");
  write(10, 0, "a");
  CHECK(news({10}) == "a");
  write(10, 1, "b");
  write(12, 0, "c");
  write(16, 0, "d");
  CHECK(news({10, 12, 14, 16}) == "bcd");
  CHECK(news({10, 12, 14, 16}) == "");
}

TEST_CASE_FIXTURE(Follower,
                  "an attempt that never started makes a follower neither repeat nor lose anything") {
  write(10, 0, "a");
  CHECK(news({10, 11}) == "a");
  write(12, 0, "b");
  write(13, 0, "c");
  CHECK(news({10, 12, 13}) == "bc");
}

TEST_CASE_FIXTURE(Follower, "a retry's log starts from its beginning, and so does one of a restored store") {
  write(10, 0, "first");
  CHECK(news({10}) == "first");
  write(11, 0, "second");
  CHECK(news({11}) == "second");
  CHECK(news({10}) == "first");
}

TEST_CASE_FIXTURE(Follower, "long logs come whole, and one that made way for them is noted once") {
  const std::string first((1200_KiB).value, 'a');
  const std::string second((1200_KiB).value, 'b');
  write(9, 0, first);
  write(10, 0, first);
  write(11, 0, second);
  CHECK((news({9, 10, 11}) == first + second));
  CHECK(news({9, 10, 11}) == "");
  CHECK(evictions == 1);
}

}  // namespace
}  // namespace wattle::test
