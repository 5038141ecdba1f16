#include "platform/files.hpp"
#include "platform/transport/token.hpp"
#include "tests/support/check.hpp"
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
