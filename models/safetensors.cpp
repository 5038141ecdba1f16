#include "models/safetensors.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

namespace wattle::models {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "the format is little-endian, and we copy bytes");

constexpr std::size_t length_bytes = sizeof(std::uint64_t);
constexpr std::size_t max_header_bytes = 64 << 10;
constexpr int max_header_depth = 3;
constexpr const char* metadata_key = "__metadata__";

tl::unexpected<Error> refuse(const FileKind& kind, std::string cause,
                             std::string cure = "copy the file again, or make a new one with wattle-train") {
  return fail(fmt::format("not a usable {} file", kind.name), std::move(cause), std::move(cure));
}

std::string checksum(std::string_view data) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size()));
}

/// A name from the file, fit to be shown.
std::string shown(const std::string& name) {
  return json(name.substr(0, 64)).dump(-1, ' ', true, json::error_handler_t::replace);
}

bool is_count_list(const json& list) {
  return list.is_array() &&
         std::all_of(list.begin(), list.end(), [](const json& item) { return item.is_number_unsigned(); });
}

/// The error is a cause, to follow the tensor's name.
tl::expected<Tensor, const char*> read_tensor(const json& entry, std::string_view data) {
  using unexpected = tl::unexpected<const char*>;
  if (!entry.is_object()) return unexpected("has no description");
  if (entry.value("dtype", json()) != "F32") return unexpected("is not of type F32");
  const json shape = entry.value("shape", json());
  const json offsets = entry.value("data_offsets", json());
  if (!is_count_list(shape) || !is_count_list(offsets) || offsets.size() != 2)
    return unexpected("has no valid shape and offsets");
  const auto begin = offsets[0].get<std::uint64_t>();
  const auto end = offsets[1].get<std::uint64_t>();
  if (begin > end || end > data.size())
    return unexpected("ends past the end of the file, which is truncated");

  Tensor tensor;
  std::uint64_t size = sizeof(float);
  for (const json& extent : shape) {
    if (__builtin_mul_overflow(size, extent.get<std::uint64_t>(), &size)) return unexpected("is too large");
    tensor.shape.push_back(extent.get<std::int64_t>());
  }
  if (size != end - begin) return unexpected("has a shape that does not match its size");
  tensor.values.resize(size / sizeof(float));
  std::copy_n(data.data() + begin, size, reinterpret_cast<char*>(tensor.values.data()));
  if (!std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }))
    return unexpected("holds a number that is not finite");
  return tensor;
}

Result<int> version_of(const TensorFile& file, const FileKind& kind) {
  if (file.note("kind") != kind.name)
    return refuse(kind, "its metadata names another kind of file, or none", "check the path");
  const std::string_view text = file.note("version");
  int version = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), version);
  if (parsed.ptr != text.end() || version < 1) return refuse(kind, "its metadata has no valid version");
  if (version > kind.version)
    return refuse(kind,
                  fmt::format("it has version {}, and this wattle reads up to {}", version, kind.version),
                  "upgrade wattle");
  return version;
}

Result<TensorFile> read_contents(const json& header, std::string_view data, const FileKind& kind) {
  TensorFile file;
  const json metadata = header.value(metadata_key, json::object());
  for (const auto& item : metadata.items())
    if (item.value().is_string()) file.metadata[item.key()] = item.value().get<std::string>();
  const auto version = version_of(file, kind);
  if (!version) return fail(version.error());
  file.version = *version;

  std::size_t claimed = 0;
  for (const auto& item : header.items()) {
    if (item.key() == metadata_key) continue;
    auto tensor = read_tensor(item.value(), data);
    if (!tensor) return refuse(kind, fmt::format("the tensor {} {}", shown(item.key()), tensor.error()));
    // Checked as we go, or tensors that all claim the same bytes could fill the memory.
    claimed += tensor->values.size() * sizeof(float);
    if (claimed > data.size()) return refuse(kind, "its tensors overlap");
    file.tensors[item.key()] = std::move(*tensor);
  }
  if (claimed < data.size()) return refuse(kind, "it has bytes that belong to no tensor");
  if (file.metadata.contains("crc32") && file.note("crc32") != checksum(data))
    return refuse(kind, "its checksum does not match, so it is damaged");
  for (const char* own : {"kind", "version", "crc32"}) file.metadata.erase(own);
  return file;
}

}  // namespace

std::string_view TensorFile::note(const std::string& key) const {
  const auto found = metadata.find(key);
  return found == metadata.end() ? std::string_view() : found->second;
}

std::string write_safetensors(const TensorFile& file, const FileKind& kind) {
  json header;
  std::string data;
  for (const auto& [name, tensor] : file.tensors) {
    const std::size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, data.size()}}};
  }
  json& metadata = header[metadata_key] = file.metadata;
  metadata["kind"] = kind.name;
  metadata["version"] = std::to_string(kind.version);
  metadata["crc32"] = checksum(data);

  // A note may quote a file's name, which need not be UTF-8.
  std::string text = header.dump(-1, ' ', false, json::error_handler_t::replace);
  text.append((length_bytes - text.size() % length_bytes) % length_bytes, ' ');  // Aligns the data.
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + text + data;
}

Result<TensorFile> read_safetensors(std::string_view bytes, const FileKind& kind) {
  if (bytes.size() > kind.max_bytes)
    return refuse(kind, fmt::format("it is larger than {} MiB", kind.max_bytes >> 20), "check the path");
  if (bytes.size() <= length_bytes) return refuse(kind, "it is empty or truncated");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), length_bytes);
  bytes.remove_prefix(length_bytes);
  if (bytes.front() != '{' || length > max_header_bytes)
    return refuse(kind, "it does not begin with a safetensors header of at most 64 KiB", "check the path");
  if (length > bytes.size()) return refuse(kind, "it is truncated within its header");

  const auto shallow = [](int depth, json::parse_event_t, const json&) { return depth <= max_header_depth; };
  const json header = json::parse(bytes.substr(0, length), shallow, /*allow_exceptions=*/false);
  if (!header.is_object()) return refuse(kind, "its header is damaged");
  return read_contents(header, bytes.substr(length), kind);
}

}  // namespace wattle::models
