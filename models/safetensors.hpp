#pragma once

// The safetensors format: 8 bytes of length, a JSON header, then the data. wattle uses only 32-bit floats.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace wattle::models {

struct Tensor {
  std::vector<std::int64_t> shape;
  std::vector<float> values;  ///< Row by row.

  bool operator==(const Tensor&) const = default;
};

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
  int version = 1;  ///< As it was read. Writing goes by the `FileKind`.

  /// Empty if the metadata has no such key.
  [[nodiscard]] std::string_view note(const std::string& key) const;
  bool operator==(const TensorFile&) const = default;
};

/// What a file holds, and the newest version of that which this program knows.
struct FileKind {
  std::string_view name;
  int version = 1;
  std::size_t max_bytes = 0;
};

/// Adds the kind, its version and a checksum to the metadata. Equal contents give equal bytes.
std::string write_safetensors(const TensorFile& file, const FileKind& kind);

/// Refuses another kind, a newer version, damage and numbers that are not finite.
Result<TensorFile> read_safetensors(std::string_view bytes, const FileKind& kind);

}  // namespace wattle::models
