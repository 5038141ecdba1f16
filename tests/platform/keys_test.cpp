#include <sys/stat.h>
#include <unistd.h>

#include "platform/files.hpp"
#include "platform/transport/identity.hpp"
#include "platform/transport/remote_control.hpp"
#include "platform/transport/token.hpp"
#include "tests/support/check.hpp"
#include "tests/support/stderr_capture.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace platform;

TEST_CASE("a key file is made once, and never replaced") {
  const TempDir dir;
  const KeyPair keys = must(load_or_make_key_file(dir / "key"));
  CHECK(must(load_or_make_key_file(dir / "key")) == keys);
  CHECK(must(load_or_make_key_file(dir / "other")) != keys);
  CHECK(must(parse_public_key(to_text(keys.public_key))) == keys.public_key);
  for (const auto& row : {std::pair{"", "damaged"}, std::pair{"wattle-key 1\nabc\n", "damaged"},
                          std::pair{"wattle-key 2\nanything\nat all\n", "newer"}}) {
    CHECK(contains(load_or_make_key_file(dir.write("bad", row.first)).error().cause, row.second));
    CHECK(must(read_file(dir / "bad")) == row.first);
  }
}

TEST_CASE("a key that other users can read is used, with a warning") {
  const TempDir dir;
  const std::filesystem::path file = dir / "key";
  const KeyPair keys = must(load_or_make_key_file(file));
  const auto log_with = [&](mode_t of_folder, mode_t of_file) {
    REQUIRE(::chmod(dir.path().c_str(), of_folder) == 0);
    REQUIRE(::chmod(file.c_str(), of_file) == 0);
    const StderrCapture logged;
    CHECK(must(load_or_make_key_file(file)) == keys);
    return logged.text();
  };
  CHECK(log_with(0755, 0600).empty());
  CHECK(log_with(0700, 0644).empty());
  CHECK(contains(log_with(0755, 0644), "its mode is 0644; run chmod 600 " + file.string()));
  if (::geteuid() == 0) {
    CHECK(log_with(0550, 0440).empty());
    REQUIRE(::chown(file.c_str(), 65534, 65534) == 0);
  }
  CHECK(contains(log_with(0755, 0640), "its mode is 0640"));

  must(store_as_enrolled(dir.path(), {keys, {{"head", 7420}, keys.public_key, "node", keys}}));
  CHECK(check_identity_is_private(dir.path()));
  REQUIRE(::chmod((dir / "identity").c_str(), 0604) == 0);
  CHECK_FALSE(check_identity_is_private(dir.path()));
}

TEST_CASE("a secret in the wrong place is named, and not quoted") {
  const TempDir dir;
  const KeyPair keys = KeyPair::generate();
  const std::string token = to_text(JoinToken{{"head", 7420}, keys.public_key, "node", keys});
  const std::filesystem::path token_file = dir.write("token", token + '\n');
  for (const Error& error : {read_credential(token_file).error(), read_credential(token).error(),
                             load_or_make_key_file(token_file).error()}) {
    CHECK(contains(describe(error), "a host's join token"));
    CHECK_FALSE(contains(describe(error), token));
  }

  must(write_key_file(dir / "own", keys));
  CHECK(contains(describe(read_credential(dir / "own").error()), R"(its kind is "wattle-key")"));

  // With so many addresses, the text is too long for a file's name.
  must(write_credential(dir / "key",
                        {keys, keys.public_key, std::vector<Address>(16, {"head.example", 7420})}));
  const std::string said = describe(read_credential(must(read_file(dir / "key"))).error());
  CHECK(contains(said, "a key's text"));
  CHECK_FALSE(contains(said, secret_to_text(keys)));
}

TEST_CASE("a token survives copying, and any damage is noticed without quoting it") {
  const JoinToken token{{"fd00::1", 7420}, KeyPair::generate().public_key, "node-1.a", KeyPair::generate()};
  const std::string text = to_text(token);
  const TempDir dir;
  const std::string wrapped = "\xef\xbb\xbf " + text.substr(0, 70) + "\r\n" + text.substr(70) + "\r\n\r\n";
  CHECK(must(read_token_file(dir.write("token", wrapped))) == token);

  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string altered = text;
    altered[at] = altered[at] == 'A' ? 'B' : 'A';
    CHECK_FALSE(parse_token(text.substr(0, at)));
    REQUIRE_FALSE(parse_token(altered));
    CHECK_FALSE(contains(describe(parse_token(altered).error()), altered.substr(10, 8)));
  }
  CHECK(contains(parse_token("wattle3-abc").error().cause, "newer"));
}

TEST_CASE("a token is of version 2 only if it has more addresses, or names a member") {
  JoinToken token{{"head", 7420}, KeyPair::generate().public_key, "new", KeyPair::generate()};
  CHECK(to_text(token).starts_with("wattle1-"));
  CHECK(must(parse_token(to_text(token))) == token);
  SUBCASE("addresses") { token.fallbacks = {{"10.0.0.1", 7420}, {"fd00::1", 7420}}; }
  SUBCASE("member") { token.member = std::exchange(token.one_time_key, {}).public_key; }
  std::string text = to_text(token);
  CHECK(text.starts_with("wattle2-"));
  CHECK(must(parse_token(text)) == token);
  CHECK_FALSE(parse_token(text.replace(0, 8, "wattle1-")));
}

TEST_CASE("a one-time key depends on the coordinator's secret, the name and the time") {
  const KeyPair keys = KeyPair::generate();
  const KeyPair key = derive_one_time_key(keys, "a", Time{1s});
  CHECK(key == derive_one_time_key(keys, "a", Time{1s}));
  CHECK(key != derive_one_time_key({.public_key = keys.public_key}, "a", Time{1s}));
  CHECK(key != derive_one_time_key(keys, "b", Time{1s}));
  CHECK(key != derive_one_time_key(keys, "a", Time{1s + 1us}));
}

TEST_CASE("addresses") {
  CHECK(must(parse_address("head.example:7420")) == Address{"head.example", 7420});
  CHECK(must(parse_address("[::1]:0")) == Address{"::1", 0});
  for (const char* bad :
       {"head", "head:", ":80", "a:65536", "::1:80", "[a]:80", "10.1:80", "tcp://a:80", "a;b:80", "-a:80"})
    CHECK_FALSE(parse_address(bad));
}

}  // namespace wattle::test
