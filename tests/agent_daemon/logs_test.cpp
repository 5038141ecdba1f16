#include "agent/daemon/logs/log_shipper.hpp"
#include "platform/log_frames.hpp"
#include "tests/agent_daemon/fake_engine.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using platform::encode_log_frame;
using platform::LogStream;

std::string numbered_lines(int first, int last) {
  std::string frames;
  for (int line = first; line <= last; ++line)
    frames += encode_log_frame(line % 2 == 0 ? LogStream::out : LogStream::err, std::to_string(line) + "\n");
  return frames;
}

std::string text_of(const std::string& frames) {
  platform::LogFrameDecoder decoder;
  std::string text;
  for (const auto& frame : must(decoder.feed(frames))) text += frame.bytes;
  CHECK(decoder.between_frames());
  return text;
}

std::string trimmed(std::string_view frames, std::size_t piece, LogQuota quota = {}) {
  std::string out;
  LogTrimmer trimmer(quota, [&](std::string_view frame) { out += frame; });
  for (std::size_t at = 0; at < frames.size(); at += piece) REQUIRE(trimmer.feed(frames.substr(at, piece)));
  trimmer.finish();
  return out;
}

struct Shipping {
  ~Shipping() { engine.close(); }

  void collect(const std::string& log) {
    fake.change([&](FakeEngine::State& state) { state.containers["wattle-1"].log = log; });
    collect(AttemptId{1});
  }
  void collect(AttemptId attempt) {
    bool collected = false;
    shipper.collect(attempt, [&] { collected = true; });
    deliver_until(mailbox, [&] { return collected; });
  }
  Result<platform::LogAck> take(const platform::LogChunk& chunk) {
    if (chunk.offset == stored.size()) stored += chunk.bytes;
    if (++calls == lost_answer) return fail("it does not answer");
    return platform::LogAck{chunk.attempt, stored.size(), stored.size() >= refused_from};
  }

  std::string stored;
  int calls = 0;
  int lost_answer = 0;
  std::size_t refused_from = SIZE_MAX;
  FakeEngine fake;
  Engine engine{{fake.socket()}};
  platform::Mailbox mailbox;
  LogShipper shipper{engine, mailbox, [this] { return [this](const auto& chunk) { return take(chunk); }; }};
};

}  // namespace

TEST_CASE("long output keeps its head and tail, however it arrives") {
  const std::string frames = numbered_lines(1, 9);
  for (const std::size_t piece : {1, 7, 1000}) {
    CHECK(text_of(trimmed(frames, piece, {{30}, {20}})) ==
          "1\n2\n3\n\n[wattle: at least 8B of output left out here]\n8\n9\n");
    CHECK(trimmed(frames, piece, {{70}, {20}}) == frames);
  }
}

TEST_CASE("one endless line keeps the first 16 MiB and the last 64 KiB too") {
  const std::string frames = encode_log_frame(LogStream::out, "first" + std::string(20 << 20, '.') + "last");
  const std::string kept = trimmed(frames, 4096);
  CHECK(kept == trimmed(frames, 100'003));
  CHECK(std::ssize(kept) > (16_MiB).value);
  CHECK(std::ssize(kept) < (16_MiB + 65_KiB).value);
  const std::string text = text_of(kept);
  CHECK((text.starts_with("first") && contains(text, "left out") && text.ends_with(".last")));
}

TEST_CASE("what is not frames is refused") {
  CHECK(!LogTrimmer({}, [](std::string_view) {}).feed("plain text from a terminal"));
}

TEST_CASE_FIXTURE(Shipping, "output arrives whole and once, although an answer is lost") {
  lost_answer = 3;
  const std::string log = numbered_lines(1, 80'000);
  collect(log);
  CHECK(calls > lost_answer);
  CHECK((stored == log));
}

TEST_CASE_FIXTURE(Shipping, "the log stays readable if the engine has dropped what was followed") {
  stored = numbered_lines(1, 3);
  collect(numbered_lines(1000, 1010));
  CHECK(text_of(stored).ends_with("1009\n1010\n"));
}

TEST_CASE_FIXTURE(Shipping, "collection also ends at a refusal, and if the container is gone") {
  collect(AttemptId{2});
  CHECK(stored.empty());
  refused_from = 1;
  collect(numbered_lines(1, 80'000));
  CHECK(stored.size() < 300'000);
}

}  // namespace wattle::test
