#include "platform/files.hpp"

#include "platform/config/agent_paths.hpp"
#include "platform/log_frames.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace platform;
using namespace std::string_literals;
namespace fs = std::filesystem;

TEST_CASE("a file is read up to its cap, and an endless one is refused") {
  const TempDir dir;
  CHECK(must(read_file(dir.write("a", "12345"), Bytes{5})) == "12345");
  CHECK(contains(read_file(dir / "a", Bytes{4}).error().cause, "larger than 4B"));
  CHECK(contains(read_file("/dev/zero").error().cause, "larger than 1MiB"));
  CHECK(read_file(dir / "none").error().cure == "check the path");
  CHECK(contains(read_file(dir.path()).error().cure, "not a folder"));
}

TEST_CASE("text reads the same however it was saved") {
  for (const std::string& saved : {"a\xc3\xa9"s, "\xef\xbb\xbf\x61\xc3\xa9"s, "\xff\xfe\x61\0\xe9\0"s,
                                   "\xfe\xff\0\x61\0\xe9"s, "a\0\xe9\0"s, "\0\x61\0\xe9"s})
    CHECK(must(decode_text(saved)) == "a\xc3\xa9");
  CHECK(decode_text("\xff\xfe\x61"s).error().cure == "save it as UTF-8");
  CHECK(decode_text("\xff\xfe\0\0\x61\0\0\0"s).error().cure == "save it as UTF-8");
}

TEST_CASE("a private file replaces an open one whole, and a failure leaves no draft") {
  const TempDir dir;
  must(write_private_file(dir.write("secret", "old and longer"), "new"));
  CHECK(must(read_file(dir / "secret")) == "new");
  CHECK(fs::status(dir / "secret").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  dir.write("folder/inside", "");
  CHECK_FALSE(write_private_file(dir / "folder", "new"));
  CHECK(std::distance(fs::directory_iterator(dir.path()), {}) == 2);
}

TEST_CASE("a state folder has one user at a time") {
  const TempDir dir;
  Fd lock = must(lock_state_folder(dir / "a/state"));
  CHECK(fs::status(dir / "a/state").permissions() == fs::perms::owner_all);
  CHECK(contains(lock_state_folder(dir / "a/state").error().cause, "another process"));
  lock.close();
  CHECK(lock_state_folder(dir / "a/state"));
}

TEST_CASE("the boot id is one line") { CHECK(must(kernel_boot_id()).size() == 36); }

TEST_CASE("log frames decode the same wherever the bytes are cut") {
  CHECK(encode_log_frame(LogStream::err, "hi") == "\2\0\0\0\0\0\0\2hi"s);
  const std::string long_line(300, 'x');
  const std::string stream = encode_log_frame(LogStream::out, long_line) +
                             encode_log_frame(LogStream::out, "") + encode_log_frame(LogStream::err, "oops") +
                             encode_log_frame(LogStream::out, "!");
  for (std::size_t step = 1; step <= stream.size(); ++step) {
    LogFrameDecoder decoder;
    std::string out;
    std::string err;
    for (std::size_t at = 0; at < stream.size(); at += step)
      for (const LogFrame& frame : must(decoder.feed(stream.substr(at, step))))
        (frame.stream == LogStream::out ? out : err) += frame.bytes;
    CHECK(out == long_line + "!");
    CHECK(err == "oops");
    CHECK(decoder.between_frames());
  }
  CHECK_FALSE(LogFrameDecoder().feed("plain terminal output"));
}

TEST_CASE("an agent's state never depends on the working folder") {
  using platform::user_agent_state;
  CHECK(user_agent_state("/state", "/home/ada").string() == "/state/wattle-agent");
  for (const char* unset : std::initializer_list<const char*>{nullptr, "", "state"}) {
    CHECK(user_agent_state(unset, "/home/ada").string() == "/home/ada/.local/state/wattle-agent");
    CHECK(user_agent_state(unset, unset).string() == "/var/lib/wattle-agent");
  }
}

}  // namespace wattle::test
