#include "platform/http_duplex.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/text.hpp"
#include "platform/unix_socket.hpp"

namespace wattle::platform {

Result<Duplex> post_and_take_over(const std::filesystem::path& socket, const std::string& target,
                                  const std::string& json, Duration patience) {
  constexpr std::size_t longest_head = 16'384;
  constexpr std::string_view end_of_head = "\r\n\r\n";
  const std::string what = "no answer at " + socket.string();
  auto connection = connect_unix(socket, patience);
  if (!connection) return fail(what, connection.error().what);
  const std::string request = fmt::format(
      "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
      "Connection: Upgrade\r\nUpgrade: tcp\r\n\r\n{}",
      target, json.size(), json);
  if (!send_all(connection->get(), request)) return fail(what, errno_text(errno));

  std::string reply;
  while (reply.find(end_of_head) == std::string::npos) {
    std::array<char, 4096> block{};
    const ssize_t size = ::read(connection->get(), block.data(), block.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0 || reply.size() > longest_head) return fail(what, "the connection broke or timed out");
    reply.append(block.data(), size);
  }
  const auto words = split(std::string_view(reply).substr(0, reply.find('\r')), ' ');
  const auto status = parse_whole_number(words.size() > 1 ? words[1] : "", 100, 599);
  if (!status) return fail(what, "the reply is not HTTP");
  return Duplex{static_cast<int>(*status), reply.substr(reply.find(end_of_head) + end_of_head.size()),
                std::move(*connection)};
}

}  // namespace wattle::platform
