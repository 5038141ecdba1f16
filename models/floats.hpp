#pragma once

// Structs that hold nothing but floats, as the rows of a matrix or a tensor.

#include <array>
#include <cstring>
#include <optional>
#include <type_traits>

#include "models/layers.hpp"

namespace wattle::models {

template <class Record>
requires std::is_trivially_copyable_v<Record> &&
    (alignof(Record) == alignof(float)) inline constexpr std::size_t floats_in = sizeof(Record) /
                                                                                 sizeof(std::array<float, 1>);

template <class Record>
Rows rows_of(std::span<const Record> records) {
  Rows rows{floats_in<Record>, std::vector<float>(records.size() * floats_in<Record>)};
  if (!records.empty()) std::memcpy(rows.values.data(), records.data(), records.size_bytes());
  return rows;
}

template <class Record>
Tensor tensor_of(const std::vector<Record>& records) {
  return {{std::ssize(records), floats_in<Record>}, rows_of<Record>(records).values};
}

/// Nothing if the tensor has another shape.
template <class Record>
std::optional<std::vector<Record>> records_in(const Tensor& tensor) {
  if (tensor.shape.size() != 2 || tensor.shape[1] != floats_in<Record>) return std::nullopt;
  std::vector<Record> records(tensor.values.size() / floats_in<Record>);
  if (!records.empty())
    std::memcpy(static_cast<void*>(records.data()), tensor.values.data(), std::span(records).size_bytes());
  return records;
}

}  // namespace wattle::models
