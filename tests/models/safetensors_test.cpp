#include "models/safetensors.hpp"

#include <limits>

#include "tests/support/check.hpp"

namespace wattle::models {
namespace {

using test::contains;
using test::must;

constexpr FileKind sample_kind{.name = "sample", .version = 2, .max_bytes = 1 << 20};

TensorFile sample() {
  return {.metadata = {{"made", "by hand"}},
          .tensors = {{"a", {{2, 2}, {1, -2, 3.5, 4}}}, {"b", {{1}, {5}}}, {"empty", {{0}, {}}}},
          .version = 2};
}

std::string file_of(const std::string& header, std::string_view data = {}) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + std::string(data);
}

std::string file_with(const std::string& tensors, std::string_view data = {}) {
  return file_of(R"({"__metadata__": {"kind": "sample", "version": "1"}, )" + tensors + "}", data);
}

std::string refusal(std::string_view bytes) {
  const auto file = read_safetensors(bytes, sample_kind);
  return file ? "accepted" : describe(file.error());
}

constexpr std::string_view one_and_minus_two{"\x00\x00\x80\x3f\x00\x00\x00\xc0", 8};

TEST_CASE("what is written reads back") {
  CHECK(must(read_safetensors(write_safetensors(sample(), sample_kind), sample_kind)) == sample());
}

TEST_CASE("a note that is not UTF-8 does not cost the file") {
  const std::string bytes = write_safetensors({.metadata = {{"from", "caf\xe9.csv"}}}, sample_kind);
  CHECK(must(read_safetensors(bytes, sample_kind)).note("from") == "caf\ufffd.csv");
}

TEST_CASE("a file of an older version, written by another program, is read") {
  const std::string bytes =
      file_with(R"("x": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]})", one_and_minus_two);
  CHECK(must(read_safetensors(bytes, sample_kind)).tensors.at("x") == Tensor{{1, 2}, {1, -2}});
}

TEST_CASE("a file cut short anywhere is called truncated") {
  const std::string whole = write_safetensors(sample(), sample_kind);
  for (std::size_t size = 0; size < whole.size(); ++size)
    CHECK_MESSAGE(contains(refusal(whole.substr(0, size)), "truncated"), size);
}

TEST_CASE("no flipped bit changes a number unnoticed") {
  const std::string whole = write_safetensors(sample(), sample_kind);
  for (std::size_t bit = 0; bit < whole.size() * 8; ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    const auto file = read_safetensors(damaged, sample_kind);
    if (!file) continue;
    for (const auto& [name, tensor] : sample().tensors)
      if (file->tensors.contains(name)) CHECK_MESSAGE(file->tensors.at(name) == tensor, bit);
  }
}

TEST_CASE("each kind of bad file gets its own cause") {
  TensorFile not_finite = sample();
  not_finite.tensors["b"].values[0] = std::numeric_limits<float>::quiet_NaN();
  const auto tensor = [](const std::string& rest) {
    return file_with(R"("x": {"dtype": )" + rest + "}", one_and_minus_two);
  };
  const std::string whole = R"({"dtype": "F32", "shape": [2], "data_offsets": [0, 8]})";

  const struct {
    std::string bytes;
    const char* cause;
  } cases[] = {
      {write_safetensors(not_finite, sample_kind), "\"b\" holds a number that is not finite"},
      {write_safetensors(sample(), {.name = "sample", .version = 3}), "has version 3"},
      {write_safetensors(sample(), {.name = "other"}), "another kind"},
      {write_safetensors(sample(), sample_kind) + "more", "belong to no tensor"},
      {std::string(sample_kind.max_bytes + 1, '{'), "larger than 1 MiB"},
      {"version https://git-lfs.github.com/spec/v1\n", "does not begin with a safetensors header"},
      {file_of("{oops"), "header is damaged"},
      {file_of(R"({"__metadata__": 7})"), "another kind"},
      {file_of(R"({"__metadata__": {"kind": "sample", "version": "1.5"}})"), "no valid version"},
      {file_with(R"("x": )" + std::string(30'000, '[') + std::string(30'000, ']')), "no description"},
      {file_with(R"("\u001b[2J": 1)"), R"("\u001b[2J" has no description)"},
      {file_with(R"("x": )" + whole + R"(, "y": )" + whole, one_and_minus_two), "overlap"},
      {tensor(R"("F16", "shape": [4], "data_offsets": [0, 8])"), "not of type F32"},
      {tensor(R"("F32", "shape": [-2], "data_offsets": [0, 8])"), "no valid shape"},
      {tensor(R"("F32", "shape": [3], "data_offsets": [0, 8])"), "does not match its size"},
      {tensor(R"("F32", "shape": [4294967296, 4294967296], "data_offsets": [0, 0])"), "too large"},
  };
  for (const auto& row : cases) CHECK_MESSAGE(contains(refusal(row.bytes), row.cause), refusal(row.bytes));
}

}  // namespace
}  // namespace wattle::models
