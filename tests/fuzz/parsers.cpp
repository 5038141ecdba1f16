#include "tests/fuzz/parsers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

namespace wattle::fuzz {

Parsers all_parsers() {
  Parsers parsers;
  for (const auto add : {add_user_parsers, add_network_parsers, add_request_parsers, add_host_parsers,
                         add_kernel_parsers, add_web_parsers, add_study_parsers})
    add(parsers);
  return parsers;
}

void insist(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

MemoryFile::MemoryFile(std::string_view bytes) : fd_(::memfd_create("input", MFD_CLOEXEC)) {
  insist(::write(fd_.get(), bytes.data(), bytes.size()) == std::ssize(bytes),
         "a file in memory can be written");
}

}  // namespace wattle::fuzz
