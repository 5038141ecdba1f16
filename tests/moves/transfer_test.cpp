#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/transport/checkpoint_transfer.hpp"
#include "platform/transport/connection.hpp"
#include "tests/moves/proxy.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace platform;
namespace fs = std::filesystem;

constexpr AttemptId attempt{17};
// For the cases that must wait it out. Those that must not, wait far longer.
constexpr Duration short_patience = 400ms;

// No two of its chunks are alike.
std::string numbered_lines(Bytes size) {
  std::string text;
  while (std::ssize(text) < size.value)
    text += std::to_string(text.size()) + " is a secret of the task's memory\n";
  text.resize(size.value);
  return text;
}

void until(const std::function<bool()>& holds) {
  for (const Time deadline = now() + 1min; !holds(); std::this_thread::sleep_for(5ms))
    REQUIRE(now() < deadline);
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : describe(result.error());
}

struct Transfer {
  TempDir folder;
  std::string content = numbered_lines(6_MiB + Bytes{123});
  KeyPair source_keys = KeyPair::generate();
  std::optional<CheckpointServer> server{must(CheckpointServer::listen({"127.0.0.1", 0}, source_keys))};
  Proxy wire{server->port()};
  CheckpointRequest request{{wire.endpoint(), to_text(source_keys.public_key)}, attempt, KeyPair::generate()};
  OfferedCheckpoint offered{
      {attempt, to_text(request.keys.public_key)}, folder.write("made", content), "an image"};
  fs::path copy = folder / "copy";
  fs::path part = folder / "copy.part";
  std::stop_source stop;
  std::future<Result<Bytes>> fetching;

  Transfer() { server->offer({offered}); }
  Transfer(const Transfer&) = delete;
  ~Transfer() { stop.request_stop(); }

  void fetch_until_held() {
    wire.hold_after(3_MiB);
    fetching = std::async(std::launch::async, [this] { return fetch(request, copy, stop.get_token()); });
    until([&] {
      return wire.is_holding() && fs::exists(part) && std::cmp_greater(fs::file_size(part), (2_MiB).value);
    });
  }
  void leave_a_part() {
    fetch_until_held();
    stop.request_stop();
    REQUIRE(!fetching.get());
    wire.cut();
  }
  void check_whole(const Result<Bytes>& fetched) const {
    CHECK(must(fetched).value == std::ssize(content));
    CHECK((must(read_file(copy, 1_GiB)) == content));
    CHECK(!fs::exists(part));
  }
  void check_fails(const Result<Bytes>& fetched, std::string_view words) const {
    CHECK_MESSAGE(contains(error_of(fetched), words), error_of(fetched));
    CHECK(!fs::exists(copy));
    CHECK(!fs::exists(part));
  }
  /// Only the window may travel twice.
  void check_nothing_came_twice() const {
    CHECK(wire.sent_by_server() < Bytes{std::ssize(content)} + 1536_KiB);
  }
};

TEST_CASE_FIXTURE(Transfer, "a checkpoint arrives whole and private, and the wire shows nothing of it") {
  wire.record();
  CHECK(must(probe(request)) == "an image");
  check_whole(fetch(request, copy));
  CHECK(fs::status(copy).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  const std::string seen = wire.recorded();
  CHECK(seen.size() > content.size());
  for (const char* secret : {"is a secret", "an image", "wattle-checkpoint"}) CHECK(!contains(seen, secret));

  server.reset();
  check_whole(fetch(request, copy));
  discard_fetched(copy);
  CHECK(!fs::exists(copy));
}

TEST_CASE_FIXTURE(Transfer, "files that end at or next to the edge of a chunk arrive whole") {
  for (const std::int64_t size : {0, 1, 65'535, 65'536, 65'537, 1 << 20}) {
    content.resize(size, 'x');
    offered.file = folder.write(std::to_string(size), content);
    server->offer({offered});
    check_whole(fetch(request, copy));
    discard_fetched(copy);
  }
}

TEST_CASE_FIXTURE(Transfer, "the offer, its description and its file may each come late") {
  server->offer({});
  auto probing = std::async(std::launch::async, [&] { return probe(request); });
  CHECK(probing.wait_for(150ms) == std::future_status::timeout);
  offered.file = folder / "late";
  server->offer({{offered.offer, offered.file}});
  CHECK(probing.wait_for(150ms) == std::future_status::timeout);
  server->offer({offered});
  CHECK(must(probing.get()) == "an image");

  fetching = std::async(std::launch::async, [&] { return fetch(request, copy); });
  CHECK(fetching.wait_for(150ms) == std::future_status::timeout);
  fs::rename(folder / "made", offered.file);
  check_whole(fetching.get());
}

TEST_CASE_FIXTURE(Transfer, "only the host that a checkpoint is offered to gets it") {
  request.patience = 1s;
  request.keys = KeyPair::generate();
  check_fails(fetch(request, copy), "it offers nothing to this host");

  server->offer({offered, {{AttemptId{18}, to_text(request.keys.public_key)}, folder / "other", "another"}});
  check_fails(fetch(request, copy), "it does not offer this checkpoint to this host");
  CHECK(wire.sent_by_server() < 64_KiB);
  request.attempt = AttemptId{18};
  request.patience = 1min;
  CHECK(must(probe(request)) == "another");
}

TEST_CASE_FIXTURE(Transfer, "a withdrawn offer ends a transfer on a connection that was admitted") {
  request.patience = 2s;
  fetch_until_held();
  server->offer({});
  wire.release();
  check_fails(fetching.get(), "it offers nothing to this host");
}

TEST_CASE_FIXTURE(Transfer, "a probe says what is in the way, and what to do") {
  request.patience = short_patience;
  SUBCASE("nothing listens") { request.source.endpoint = "127.0.0.1:" + std::to_string(unused_port()); }
  SUBCASE("the answers are dropped") { wire.hold_after({}); }
  SUBCASE("another agent listens") { request.source.key = to_text(KeyPair::generate().public_key); }
  SUBCASE("the endpoint is no address") { request.source.endpoint = "no port"; }
  const std::string error = error_of(probe(request));
  CHECK_MESSAGE(contains(error, request.source.endpoint), error);
  CHECK_MESSAGE(contains(error, "[migration] advertise"), error);
}

TEST_CASE_FIXTURE(Transfer, "a transfer goes on from where it was") {
  SUBCASE("after a cut") {
    fetch_until_held();
    wire.cut();
    check_whole(fetching.get());
  }
  SUBCASE("after the source's restart") {
    fetch_until_held();
    const Address address{"127.0.0.1", server->port()};
    server.reset();
    wire.cut();
    server.emplace(must(CheckpointServer::listen(address, source_keys))).offer({offered});
    check_whole(fetching.get());
  }
  SUBCASE("after the target's restart") {
    leave_a_part();
    check_whole(fetch(request, copy));
  }
  check_nothing_came_twice();
}

TEST_CASE_FIXTURE(Transfer, "a transfer that makes no progress is given up") {
  request.patience = 2s;
  fetch_until_held();
  check_fails(fetching.get(), "it has stopped answering");
}

TEST_CASE_FIXTURE(Transfer, "a part that was spoilt is fetched again") {
  leave_a_part();
  SUBCASE("a wrong byte") { REQUIRE(pwrite(Fd(open(part.c_str(), O_WRONLY)).get(), "!", 1, 1000) == 1); }
  SUBCASE("too long") { fs::resize_file(part, content.size() + 1); }
  check_whole(fetch(request, copy));
}

TEST_CASE_FIXTURE(Transfer, "a file that changes on its way is not delivered") {
  fetch_until_held();
  SUBCASE("it is another after the source's restart") {
    content[1000] = '!';
    const Address address{"127.0.0.1", server->port()};
    server.reset();
    folder.write("made", content);
    server.emplace(must(CheckpointServer::listen(address, source_keys))).offer({offered});
    wire.cut();
    check_fails(fetching.get(), "does not match its checksum");
  }
  SUBCASE("it shrinks") {
    fs::resize_file(offered.file, 1000);
    wire.release();
    check_fails(fetching.get(), "it has shrunk");
  }
}

TEST_CASE_FIXTURE(Transfer, "what cannot be stored is refused, and leaves nothing") {
  SUBCASE("past the limit") {
    request.most = 1_MiB;
    check_fails(fetch(request, copy), "larger than 1MiB");
    CHECK(wire.sent_by_server() < 64_KiB);
  }
  SUBCASE("more than the disk has room for") {
    std::error_code too_large;
    fs::resize_file(offered.file, fs::space(folder.path()).capacity + 1, too_large);
    if (too_large) return skip_aloud("this file system holds no sparse file of its own size");
    request.most = most_memory;
    check_fails(fetch(request, copy), "are free; free some space");
    CHECK(wire.sent_by_server() < 64_KiB);
  }
  SUBCASE("the disk fills up meanwhile") {
    fs::create_symlink("/dev/full", part);
    check_fails(fetch(request, copy), "No space left on device; free some space");
  }
}

TEST_CASE_FIXTURE(Transfer, "the source refuses what it cannot read, and goes on serving") {
  zmq::context_t context;
  Dialer dialer(context, {"127.0.0.1", server->port()}, source_keys.public_key, request.keys);
  dialer.dial();
  const auto status_of = [&](std::initializer_list<std::string_view> question) {
    REQUIRE(send_frames(dialer.socket(), question));
    std::vector<zmq::message_t> answer;
    until([&] { return !(answer = receive_frames(dialer.socket())).empty(); });
    return answer.at(2).to_string();
  };
  CHECK(status_of({"wattle-checkpoint 2", "size 17 0"}) == "never");
  CHECK(status_of({"size 17 0"}) == "never");
  for (const char* question : {"", "size", "write 17 0", "read 17 -1", "read 17 18446744073709551615"})
    CHECK(status_of({"wattle-checkpoint 1", question}) == "never");
  CHECK(status_of({"wattle-checkpoint 1", "size 17 0"}) == "ok");
}

TEST_CASE_FIXTURE(Transfer, "a source of another version is named as such") {
  Listener newer = must(Listener::open({"127.0.0.1", 0}, source_keys, 1_KiB));
  request.source.endpoint = "127.0.0.1:" + std::to_string(newer.port());
  fetching = std::async(std::launch::async, [&] { return fetch(request, copy); });
  until([&] {
    newer.answer_handshakes([](const PublicKey&, std::string_view) { return true; });
    const auto question = receive_frames(newer.socket());
    return !question.empty() &&
           send_frames(newer.socket(), {question[0].to_string_view(), "wattle-checkpoint 2"});
  });
  check_fails(fetching.get(), "run the same version of wattle-agent");
}

}  // namespace
}  // namespace wattle::test
