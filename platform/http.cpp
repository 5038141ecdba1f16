#include "platform/http.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

std::string why_no_reply(httplib::Error error, const std::filesystem::path& socket) {
  if (error == httplib::Error::Canceled) return "the reply is too large";
  if (error != httplib::Error::Connection) return "the connection broke or timed out";
  return ::access(socket.c_str(), R_OK | W_OK) == 0 ? "nothing listens there" : errno_text(errno);
}

}  // namespace

std::string url_escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || letter == '-' || letter == '_' || letter == '.')
      escaped += letter;
    else
      escaped += fmt::format("%{:02X}", byte);
  }
  return escaped;
}

struct UnixHttpClient::Impl {
  std::mutex mutex;
  std::condition_variable left;
  std::set<httplib::ClientImpl*> busy;
  bool closed = false;

  bool send(httplib::ClientImpl& client, httplib::Request& request, httplib::Error& error) {
    std::unique_lock lock(mutex);
    if (closed) return false;
    busy.insert(&client);
    lock.unlock();
    httplib::Response response;
    const bool answered = client.send(request, response, error);
    // The library calls no handler for a 204.
    if (answered) request.response_handler(response);
    lock.lock();
    busy.erase(&client);
    left.notify_all();
    return answered;
  }
};

UnixHttpClient::UnixHttpClient() : impl_(std::make_unique<Impl>()) {}
UnixHttpClient::~UnixHttpClient() = default;

Result<HttpReply> UnixHttpClient::send(const std::filesystem::path& socket, const HttpRequest& request) {
  const std::string what = fmt::format("no answer at {}", socket.string());
  if (socket.native().size() >= sizeof(sockaddr_un::sun_path))
    return fail(what, "the path is too long for a socket");

  httplib::ClientImpl client(socket.string());
  client.set_address_family(AF_UNIX);
  client.set_url_encode(false);
  client.set_connection_timeout(5s);
  client.set_read_timeout(request.patience);

  HttpReply reply;
  bool hung_up = false;
  httplib::Request sent;
  sent.method = request.method;
  sent.path = request.target;
  sent.body = request.json;
  sent.set_header("Host", "localhost");  // The default, the socket's path, is no valid host name.
  for (const auto& header : request.headers) sent.set_header(header.first, header.second);
  if (!request.json.empty()) sent.set_header("Content-Type", "application/json");
  if (request.upload) {
    client.set_write_timeout(request.patience);
    sent.set_header("Content-Type", "application/x-tar");
    sent.content_length_ = static_cast<std::size_t>(request.upload_size.value);
    sent.content_provider_ = [&](std::size_t, std::size_t, httplib::DataSink& sink) {
      const std::string_view bytes = request.upload();
      return !bytes.empty() && sink.write(bytes.data(), bytes.size());
    };
  }
  sent.response_handler = [&](const httplib::Response& response) {
    reply.status = response.status;
    for (const auto& header : response.headers) reply.headers[lower_case(header.first)] = header.second;
    return true;
  };
  sent.content_receiver = [&](const char* data, std::size_t size, std::uint64_t, std::uint64_t) {
    if (request.stream && reply.status == 200) {
      hung_up = !request.stream({data, size});
      return !hung_up;
    }
    reply.body.append(data, size);
    return std::ssize(reply.body) <= most_body.value;
  };

  auto error = httplib::Error::Unknown;
  // A 304 has no body, but the library waits for one until the server hangs up.
  if (impl_->send(client, sent, error) || hung_up || reply.status == 304) return reply;
  return fail(what, why_no_reply(request.upload ? httplib::Error::Write : error, socket));
}

void UnixHttpClient::close() {
  std::unique_lock lock(impl_->mutex);
  impl_->closed = true;
  // `stop` misses a request that has not connected yet, so it is repeated.
  while (!impl_->busy.empty()) {
    for (httplib::ClientImpl* client : impl_->busy) client->stop();
    impl_->left.wait_for(lock, 20ms);
  }
}

struct PageServer::Impl {
  httplib::Server server;
  std::thread thread;
  std::atomic<bool> finished = false;
};

Result<PageServer> PageServer::listen(const Address& address, Page page) {
  auto impl = std::make_unique<Impl>();
  httplib::Server& server = impl->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(2); };
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(2);
  server.set_payload_max_length(0);
  // The library's default, SO_REUSEPORT, would let two servers share a port without a word.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // Answering before routing leaves request bodies unread, and paths away from std::regex.
  server.set_pre_routing_handler([page = std::move(page)](const httplib::Request& request,
                                                          httplib::Response& response) {
    if (request.path == page.path && (request.method == "GET" || request.method == "HEAD")) {
      // A provider of known length is sent as it is; the library's compressors cost tens of megabytes.
      const auto body = std::make_shared<std::string>(page.render());
      response.status = 200;
      response.set_content_provider(body->size(), page.content_type,
                                    [body](std::size_t offset, std::size_t size, httplib::DataSink& sink) {
                                      return offset <= body->size() && size <= body->size() - offset &&
                                             sink.write(body->data() + offset, size);
                                    });
    } else {
      response.status = 404;
    }
    return httplib::Server::HandlerResponse::Handled;
  });
  errno = EADDRNOTAVAIL;
  if (!server.bind_to_port(address.host, address.port)) {
    const std::string cause = errno_text(errno);
    return fail("cannot listen on " + to_text(address), cause, "choose another address");
  }
  impl->thread = std::thread([self = impl.get()] {
    self->server.listen_after_bind();
    self->finished = true;
  });
  // `stop` does nothing to a server that has not begun.
  while (!server.is_running() && !impl->finished) std::this_thread::sleep_for(1ms);
  return PageServer(std::move(impl));
}

PageServer::PageServer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
PageServer::PageServer(PageServer&& other) noexcept = default;

PageServer::~PageServer() {
  if (!impl_) return;
  impl_->server.stop();
  impl_->thread.join();
}

}  // namespace wattle::platform
