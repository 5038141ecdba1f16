#pragma once

// Reads a TOML file and collects all that is wrong with it, so that one run shows every fault:
//
//   const TomlTable root = file.root();
//   config.slot = root.duration("slot").value_or(config.slot);
//   if (auto checked = file.finish(); !checked) return fail(checked.error());

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::platform {

struct TomlDocument;

/// A view of one table, valid while its file lives. A getter gives nothing if the key is absent, or if its
/// value is faulty, which it records. A key that nobody asked about is a fault too.
class TomlTable {
 public:
  [[nodiscard]] bool has(std::string_view key) const;

  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] std::optional<bool> boolean(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key, std::int64_t least,
                                                    std::int64_t most) const;
  [[nodiscard]] std::optional<double> number(std::string_view key, double least, double most) const;
  /// The value's place among `names`.
  [[nodiscard]] std::optional<std::size_t> choice(std::string_view key,
                                                  std::span<const std::string_view> names) const;

  [[nodiscard]] std::optional<Duration> duration(std::string_view key) const;
  [[nodiscard]] std::optional<Time> time(std::string_view key) const;
  [[nodiscard]] std::optional<Bytes> bytes(std::string_view key) const;
  [[nodiscard]] std::optional<Cores> cores(std::string_view key) const;
  [[nodiscard]] std::optional<Watts> watts(std::string_view key) const;
  [[nodiscard]] std::optional<BitsPerSecond> bit_rate(std::string_view key) const;

  /// A string, or a bare number or time as text, read by a parser of the caller's.
  template <class T>
  [[nodiscard]] std::optional<T> parsed(std::string_view key, Result<T> (*parse)(std::string_view)) const {
    const std::optional<std::string> written = scalar(key);
    if (!written) return std::nullopt;
    Result<T> value = parse(*written);
    if (value) return std::move(*value);
    fault(key, value.error());
    return std::nullopt;
  }

  /// A list of strings.
  [[nodiscard]] std::optional<std::vector<std::string>> list(std::string_view key) const;
  /// A list of whole numbers. One alone will do.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(std::string_view key, std::int64_t least,
                                                                  std::int64_t most) const;
  /// A table of strings. Whole numbers and booleans in it are read as text.
  [[nodiscard]] std::optional<std::map<std::string, std::string>> text_map(std::string_view key) const;
  /// An absent table reads as an empty one.
  [[nodiscard]] TomlTable table(std::string_view key) const;
  /// Each `[[key]]`.
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;

  /// Records a fault if the key is absent. `example` is a value as TOML spells it.
  void require(std::string_view key, std::string_view example) const;
  /// Records "key: what; cure" at the key's line, or at the table's if the key is absent.
  void fault(std::string_view key, std::string_view what, std::string_view cure) const;
  void fault(std::string_view key, const Error& error) const;

 private:
  friend class TomlFile;
  TomlTable(TomlDocument* document, std::size_t index) : document_(document), index_(index) {}
  [[nodiscard]] std::optional<std::string> scalar(std::string_view key) const;

  TomlDocument* document_;
  std::size_t index_;
};

class TomlFile {
 public:
  static constexpr Bytes most_bytes = 1_MiB;

  static Result<TomlFile> read(const std::filesystem::path& path);
  /// `name` stands for the file in messages.
  static Result<TomlFile> parse(std::string_view text, std::string_view name);
  TomlFile(TomlFile&& other) noexcept;
  ~TomlFile();

  [[nodiscard]] TomlTable root() const;
  [[nodiscard]] std::vector<std::string> top_level_keys() const;

  /// Call it last. The error's `what` holds a printable line, "file:line: what; cure", for each fault.
  [[nodiscard]] Result<> finish() const;

 private:
  explicit TomlFile(std::unique_ptr<TomlDocument> document);
  std::unique_ptr<TomlDocument> document_;
};

/// The text as a TOML string, quotes included.
std::string toml_string(std::string_view text);

}  // namespace wattle::platform
