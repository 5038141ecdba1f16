// The image is two magic numbers, a length and one protobuf message. Its fields that matter here are:
//   1: a set         2: a member   2: its path, 3: how much of that lies outside the cgroup namespace
//   2: a controller  2: a folder   1: its path, without the first slash

#include "agent/daemon/moves/cgroup_image.hpp"

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>

namespace wattle::agent {
namespace {

constexpr std::size_t length_at = 8;
constexpr std::size_t message_at = 12;

constexpr std::uint64_t number_field(std::uint64_t field) { return field << 3; }
constexpr std::uint64_t bytes_field(std::uint64_t field) { return field << 3 | 2; }

struct Field {
  std::uint64_t tag = 0;
  std::uint64_t number = 0;
  std::string bytes;
};

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// Passes each field through `change`. False if the message is damaged, or `change` says so.
bool edit(std::string& message, const std::function<bool(Field&)>& change) {
  std::string edited;
  for (std::string_view rest = message; !rest.empty();) {
    const auto tag = take_varint(rest);
    const auto number = take_varint(rest);
    if (!tag || !number) return false;
    const bool has_bytes = *tag == bytes_field(*tag >> 3);
    if (has_bytes ? *number > rest.size() : *tag != number_field(*tag >> 3)) return false;
    Field field{*tag, *number, std::string(rest.substr(0, has_bytes ? *number : 0))};
    rest.remove_prefix(field.bytes.size());
    if (!change(field)) return false;
    edited += varint(field.tag) + varint(has_bytes ? field.bytes.size() : field.number) + field.bytes;
  }
  message = std::move(edited);
  return true;
}

struct Regrouping {
  std::string_view id;
  std::string_view group;
  bool found = false;

  void move(std::string& path, std::string_view to) {
    const std::size_t at = path.find(id);
    if (at == std::string::npos) return;
    path.replace(0, path.find('/', at), to);
    found = true;
  }

  bool member(std::string& message) {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
    return edit(message, [&](Field& field) {
      if (field.tag == bytes_field(2)) {
        before = field.bytes.size();
        move(field.bytes, group);
        after = field.bytes.size();
      }
      if (field.tag == number_field(3) && field.number > 0) field.number += after - before;
      return true;
    });
  }

  bool folder(std::string& message) {
    return edit(message, [&](Field& field) {
      if (field.tag == bytes_field(1)) move(field.bytes, group.substr(1));
      return true;
    });
  }

  bool all(std::string& message) {
    return edit(message, [&](Field& outer) {
      const bool is_set = outer.tag == bytes_field(1);
      if (!is_set && outer.tag != bytes_field(2)) return true;
      return edit(outer.bytes, [&](Field& inner) {
        return inner.tag != bytes_field(2) || (is_set ? member(inner.bytes) : folder(inner.bytes));
      });
    });
  }
};

}  // namespace

Result<std::string> regrouped(std::string_view image, std::string_view id, std::string_view group) {
  std::string message(image.substr(std::min(message_at, image.size())));
  Regrouping regrouping{id, group};
  if (id.empty() || !regrouping.all(message) || !regrouping.found)
    return fail("its record of cgroups does not name the container's own");
  std::string head(image.substr(0, message_at));
  const auto length = static_cast<std::uint32_t>(message.size());
  std::memcpy(&head[length_at], &length, sizeof length);
  return head + message;
}

}  // namespace wattle::agent
