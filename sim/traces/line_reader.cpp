#include "sim/traces/line_reader.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <utility>

#include "core/text.hpp"

namespace wattle::sim {

void LineReader::Closer::operator()(gzFile_s* file) const { gzclose(file); }

tl::unexpected<Error> LineReader::refuse(std::string cause, std::string cure) const {
  return fail("cannot read " + printable(path_.native()), std::move(cause), std::move(cure));
}

Result<LineReader> LineReader::open(const std::filesystem::path& path) {
  LineReader reader;
  reader.path_ = path;
  reader.file_.reset(gzopen(path.c_str(), "rbe"));
  if (!reader.file_) return reader.refuse(errno_text(errno), "check the path");
  return reader;
}

Result<std::optional<std::string>> LineReader::next() {
  ++number_;
  std::string line;
  for (int byte = 0; (byte = gzgetc(file_.get())) >= 0;) {
    if (std::exchange(after_return_, byte == '\r') && byte == '\n') continue;
    if (byte == '\n' || byte == '\r') return line;
    if (byte == 0)
      return refuse(
          fmt::format("line {} holds a zero byte, as UTF-16 text, archives and spreadsheets do", number_),
          "save it as UTF-8 text, plain or gzipped");
    if (line.size() == longest_line)
      return refuse(fmt::format("line {} is longer than {} bytes", number_, longest_line),
                    "check that it is the right file");
    line += static_cast<char>(byte);
    // Files that were joined have a byte order mark in the middle too.
    if (line == "\xef\xbb\xbf") line.clear();
  }
  const int system_code = errno;
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) return refuse(errno_text(system_code), "check the path");
  if (code != Z_OK)
    return refuse(fmt::format("its gzip data is damaged or cut short near line {}", number_),
                  "copy it again");
  return line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace wattle::sim
