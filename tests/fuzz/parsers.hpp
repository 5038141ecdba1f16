#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/fd.hpp"

namespace wattle::fuzz {

struct Parser {
  std::string_view name;
  /// Whether it took the bytes. It throws if what it made of them breaks a rule.
  bool (*read)(std::string_view bytes);
  std::vector<std::string> samples;  ///< It takes each of these.
};

using Parsers = std::vector<Parser>;

Parsers all_parsers();
void add_user_parsers(Parsers& parsers);
void add_network_parsers(Parsers& parsers);
void add_request_parsers(Parsers& parsers);
void add_host_parsers(Parsers& parsers);
void add_kernel_parsers(Parsers& parsers);
void add_web_parsers(Parsers& parsers);
void add_study_parsers(Parsers& parsers);

void insist(bool holds, const char* rule);

/// Each is run, whatever the others say.
bool any_took(const auto&... results) { return (static_cast<bool>(results) || ...); }

/// For a reader that wants a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes);
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(fd_.get()); }

 private:
  platform::Fd fd_;
};

}  // namespace wattle::fuzz
