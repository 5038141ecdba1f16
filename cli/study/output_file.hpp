#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "platform/fd.hpp"

namespace wattle::study {

/// A file that takes its name only once it is complete, so that a run that fails leaves the old one as it
/// was. A pipe, a device and "-" for standard output are written as the text comes.
class OutputFile {
 public:
  static Result<OutputFile> open(const std::string& name);
  OutputFile(OutputFile&& other) noexcept;
  ~OutputFile();

  /// After a failure it writes nothing more, and `status` and `commit` give the error.
  void write(std::string_view text);
  [[nodiscard]] Result<> status() const;
  Result<> commit();

  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }
  /// Empty for a stream.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

 private:
  explicit OutputFile(std::string name) : name_(std::move(name)) {}
  void open_draft(const std::filesystem::path& path);
  [[nodiscard]] std::string draft_name() const;

  std::string name_;
  std::filesystem::path target_;
  std::string draft_;  ///< Empty while the draft has no name.
  platform::Fd fd_;
  int failure_ = 0;
  bool is_standard_output_ = false;
};

}  // namespace wattle::study
