// Sixteen clients that each submit one small job after another, and wait until it is stored. It prints how
// many were, in a second. beside_nomad.py runs it.
//
//   bench-submit wattle SOCKET JOBS
//   bench-submit nomad PORT JOBS

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "platform/clock.hpp"
#include "platform/control.hpp"

namespace wattle::bench {
namespace {

constexpr int clients = 16;

void submit_to_wattle(const std::string& socket, const std::string& name) {
  const std::string request =
      fmt::format(R"({{"version":1,"command":"job.submit","request":"{0}","text":"name = '{0}'\n[[task]]\n)"
                  R"(image = 'example:1'\ncommand = ['sleep', '1']\ncores = 1\nmemory = '256MiB'\n"}})",
                  name);
  const std::string answer = platform::call_control(socket, request, 60s).value();
  if (answer.find(R"("id")") == std::string::npos) throw std::runtime_error(answer);
}

/// One connection for all its requests.
class NomadClient {
 public:
  explicit NomadClient(std::uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("Nomad does not listen");
  }

  void submit(const std::string& name) {
    const std::string body = fmt::format(
        R"({{"Job":{{"ID":"{}","Type":"batch","TaskGroups":[{{"Name":"g","Tasks":[{{"Name":"t","Driver":"docker",)"
        R"("Config":{{"image":"example:1","args":["sleep","1"]}},"Resources":{{"Cores":1,"MemoryMB":256}}}}]}}]}}}})",
        name);
    const std::string request = fmt::format(
        "POST /v1/jobs HTTP/1.1\r\nHost: nomad\r\nContent-Length: {}\r\n\r\n{}", body.size(), body);
    std::array<char, 4096> block{};
    std::string answer;
    bool open = ::write(socket_.get(), request.data(), request.size()) == std::ssize(request);
    while (open && answer.find('}') == std::string::npos &&
           (answer.empty() || answer.starts_with("HTTP/1.1 200"))) {
      const ssize_t size = ::read(socket_.get(), block.data(), block.size());
      open = size > 0;
      if (open) answer.append(block.data(), size);
    }
    if (answer.find("EvalID") == std::string::npos) throw std::runtime_error("Nomad says: " + answer);
  }

 private:
  platform::Fd socket_;
};

}  // namespace
}  // namespace wattle::bench

int main(int argc, char** argv) {
  using namespace wattle;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3) {
    fmt::print(stderr, "run bench/scale/beside_nomad.py\n");
    return 2;
  }
  const int jobs = std::stoi(words[2]);
  std::atomic<int> next = 0;
  const auto work = [&] {
    std::optional<bench::NomadClient> nomad;
    if (words[0] == "nomad") nomad.emplace(std::stoi(words[1]));
    for (int job = next++; job < jobs; job = next++) {
      const std::string name = fmt::format("job-{}-{}", ::getpid(), job);
      if (nomad) {
        nomad->submit(name);
      } else {
        bench::submit_to_wattle(words[1], name);
      }
    }
  };
  const Time begun = platform::now();
  std::vector<std::jthread> threads(bench::clients);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  fmt::print("{:.0f}\n", jobs / to_seconds(platform::now() - begun));
}
