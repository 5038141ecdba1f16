#include "agent/daemon/moves/criu_log.hpp"

#include <fstream>

#include "core/text.hpp"

namespace wattle::agent {
namespace {

constexpr int most_lines = 2;
constexpr std::size_t longest_line = 200;

std::string cure_for(const std::string& words) {
  const auto says = [&](const char* part) { return words.find(part) != std::string::npos; };
  const std::string otherwise = R"(give the task migrate = "restart" or "never")";
  if (says("TCP") || says("tcp")) return "an open TCP connection cannot move, so close it, or " + otherwise;
  if (says("Can't dump file") || says("Can't handle non-regular mapping"))
    return "an open device cannot move, so close it, or " + otherwise;
  if (says("No space left")) return "free some of the disk that holds Podman's storage";
  return "if that happens again, " + otherwise;
}

}  // namespace

// A line reads "(00.123456) Error (criu/sk-inet.c:189): inet: Connected TCP socket, …". The first is the
// cause.
Error explained_by_criu(Error error, const std::filesystem::path& log) {
  std::ifstream file(log);
  std::string words;
  int found = 0;
  for (std::string line; found < most_lines && std::getline(file, line);) {
    const std::size_t place = line.find("): ", line.find("Error ("));
    if (place != std::string::npos)
      words += (found++ == 0 ? "CRIU says: " : " / ") + shortened(line.substr(place + 3), longest_line);
  }
  return found == 0 ? std::move(error) : Error{error.what, words, cure_for(words)};
}

}  // namespace wattle::agent
