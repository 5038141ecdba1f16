#pragma once

// Stands between two programs, so that a test can stop their talk at an exact point, cut it, or read it.

#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "core/units.hpp"
#include "platform/fd.hpp"

namespace wattle::test {

class Proxy {
 public:
  /// From a free port of 127.0.0.1 to this one.
  explicit Proxy(std::uint16_t server_port);
  Proxy(const std::filesystem::path& own_socket, const std::filesystem::path& server_socket);
  Proxy(const Proxy&) = delete;
  ~Proxy();

  [[nodiscard]] std::string endpoint() const;

  enum class Moment {
    before,  ///< The server has not seen the request.
    during,  ///< It has just got it.
    after,   ///< It has answered.
  };
  /// Keeps back the answer to the next request that contains the text. `is_holding` from that moment on.
  void hold_request(std::string text, Moment moment);
  /// Keeps back what the server sends beyond this much more.
  void hold_after(Bytes amount);
  [[nodiscard]] bool is_holding() const;
  /// Lets what was kept back go on.
  void release();
  /// Closes the connections that are held, and drops what was kept back.
  void cut();
  /// While it is down, it closes each new connection.
  void set_down(bool down);

  void record();
  [[nodiscard]] std::string recorded() const;
  [[nodiscard]] Bytes sent_by_server() const;

 private:
  struct Link {
    platform::Fd client;
    platform::Fd server;
    bool is_held = false;
    int pumps_done = 0;
    std::jthread requests;
    std::jthread answers;

    void close() const;
  };

  void accept_all();
  void pump(Link& link, bool from_client);
  void pass_request(Link& link, std::string_view bytes, std::unique_lock<std::mutex>& lock);
  void pass_answer(Link& link, std::string_view bytes, std::unique_lock<std::mutex>& lock);

  std::uint16_t server_port_ = 0;
  std::filesystem::path server_socket_;
  platform::Fd listener_;

  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::string awaited_text_;
  Moment moment_ = Moment::before;
  std::optional<Bytes> hold_beyond_;
  bool is_holding_ = false;
  bool is_down_ = false;
  std::optional<std::string> recording_;
  Bytes sent_by_server_;
  std::list<Link> links_;
  std::jthread acceptor_;
};

/// One that nothing listens on just now.
std::uint16_t unused_port();

}  // namespace wattle::test
