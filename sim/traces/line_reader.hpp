#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/error.hpp"

struct gzFile_s;

namespace wattle::sim {

/// The lines of a plain or gzipped file of any size. They may end in LF, CRLF or CR.
class LineReader {
 public:
  static constexpr std::size_t longest_line = 65'536;

  static Result<LineReader> open(const std::filesystem::path& path);

  /// Nothing at the end of the file.
  Result<std::optional<std::string>> next();

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
  };
  LineReader() = default;
  [[nodiscard]] tl::unexpected<Error> refuse(std::string cause, std::string cure) const;

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, Closer> file_;
  std::uint64_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace wattle::sim
