#include "platform/web_client.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/password_file.hpp"

namespace wattle::platform {
namespace {

std::string fingerprint_of(const X509* certificate) {
  std::array<unsigned char, 32> digest{};
  X509_digest(certificate, EVP_sha256(), digest.data(), nullptr);
  std::string digits;
  for (const unsigned char byte : digest) digits += fmt::format("{:02x}", byte);
  return digits;
}

}  // namespace

struct WebClient::Impl {
  WebService service;
  Duration patience;
  std::optional<Error> distrust;
  std::unique_ptr<httplib::ClientImpl> client;

  // Within the handshake, so that nothing is sent to a stranger.
  static int verify(X509_STORE_CTX* chain, void* context) {
    Impl& self = *static_cast<Impl*>(context);
    const std::string& pin = self.service.pin;
    const std::string shown = fingerprint_of(X509_STORE_CTX_get0_cert(chain));
    if (pin.empty() ? X509_verify_cert(chain) == 1 : shown == pin) return 1;
    self.distrust = {"the certificate of " + origin_of(self.service.url) + " is not trusted",
                     pin.empty() ? X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain))
                                 : "it is not the pinned one",
                     fmt::format(R"(set ca_file, or if this is its SHA-256 fingerprint, pin = "{}")", shown)};
    X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
    return 0;
  }

  Result<> secure(SSL_CTX* tls) {
    if (tls == nullptr) return fail("cannot set up TLS");
    if (!service.ca_file.empty() && SSL_CTX_load_verify_file(tls, service.ca_file.c_str()) != 1)
      return fail("cannot use the certificates in " + printable(service.ca_file.string()), {},
                  "give a readable file in PEM form");
    if (service.ca_file.empty() && service.pin.empty()) SSL_CTX_set_default_verify_paths(tls);
    X509_VERIFY_PARAM* expected = SSL_CTX_get0_param(tls);
    const char* host = service.url.address.host.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(expected, host) != 1) X509_VERIFY_PARAM_set1_host(expected, host, 0);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_cert_verify_callback(tls, &Impl::verify, this);
    return {};
  }

  Result<> prepare() {
    if (client) return {};
    const Address& address = service.url.address;
    if (service.url.secure) {
      auto made = std::make_unique<httplib::SSLClient>(address.host, address.port);
      made->enable_server_certificate_verification(false);  // The library's own check knows no pins.
      if (const auto secured = secure(made->ssl_context()); !secured) return secured;
      client = std::move(made);
    } else {
      client = std::make_unique<httplib::ClientImpl>(address.host, address.port);
    }
    client->set_keep_alive(true);
    client->set_tcp_nodelay(true);
    client->set_url_encode(false);
    client->set_connection_timeout(std::min<Duration>(patience, 3s));
    client->set_read_timeout(patience);
    client->set_write_timeout(patience);
    return {};
  }

  Result<HttpReply> exchange(httplib::Request sent) {
    HttpReply reply;
    const auto take_head = [&](const httplib::Response& response) {
      reply.status = response.status;
      for (const auto& header : response.headers) reply.headers[lower_case(header.first)] = header.second;
      // The library would wait for the body that a 304 does not have.
      return response.status != 304;
    };
    const Time deadline = now() + 2 * patience;
    sent.response_handler = take_head;
    sent.content_receiver = [&](const char* data, std::size_t size, std::uint64_t, std::uint64_t) {
      reply.body.append(data, size);
      return std::ssize(reply.body) <= most_body.value && now() < deadline;
    };
    distrust.reset();
    httplib::Response response;
    auto error = httplib::Error::Unknown;
    // The library calls no handler for a 204.
    if ((client->send(sent, response, error) && take_head(response)) || reply.status == 304) return reply;
    if (distrust) return fail(*distrust);
    const std::string what = "no answer from " + origin_of(service.url);
    switch (error) {
      case httplib::Error::Canceled: return fail(what, "the reply passes 1 MiB, or does not end");
      case httplib::Error::SSLConnection: return fail(what, "the TLS handshake failed");
      case httplib::Error::Read:
      case httplib::Error::Write: return fail(what, "the connection broke or timed out");
      default: return fail(what, "it cannot be reached", "check its address and port");
    }
  }
};

WebClient::WebClient(WebService service, Duration patience)
    : impl_(std::make_unique<Impl>(std::move(service), patience)) {}
WebClient::~WebClient() = default;

const WebService& WebClient::service() const { return impl_->service; }

void WebClient::hang_up() { impl_->client.reset(); }

Result<HttpReply> WebClient::send(const WebRequest& request) {
  if (!is_request_target(request.target))
    return fail(in_quotes(request.target) + " is not a path on " + origin_of(service().url));
  if (const auto prepared = impl_->prepare(); !prepared) return fail(prepared.error());

  httplib::Request sent;
  sent.method = request.method;
  sent.path = request.target;
  sent.body = request.json;
  for (const auto& header : request.headers) sent.set_header(header.first, header.second);
  if (!request.json.empty()) sent.set_header("Content-Type", "application/json");
  if (request.basic_auth) {
    const auto password = read_password(service().password_file);
    if (!password) return fail(password.error());
    sent.headers.insert(httplib::make_basic_authentication_header(service().user, *password));
  }
  // A server may close a kept connection just as it is used again.
  const bool kept = impl_->client->is_socket_open() != 0;
  auto reply = impl_->exchange(sent);
  return reply || !kept || request.method == "POST" ? reply : impl_->exchange(sent);
}

}  // namespace wattle::platform
