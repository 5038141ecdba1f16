#include "platform/transport/checkpoint_protocol.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

namespace wattle::platform::checkpoint_protocol {

Result<std::string> read_chunk(int fd, Bytes offset, Bytes end) {
  std::string chunk(std::min(chunk_size, end - offset).value, '\0');
  const ssize_t count = pread(fd, chunk.data(), chunk.size(), offset.value);
  if (count == std::ssize(chunk)) return chunk;
  return fail(count < 0 ? errno_text(errno) : "it has shrunk");
}

Checksum::Checksum() {
  // This picks the fastest code that the processor can run.
  if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
  crypto_generichash_init(&state_, nullptr, 0, crypto_generichash_BYTES);
}

void Checksum::add(std::string_view bytes) {
  crypto_generichash_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  covered_ += Bytes{std::ssize(bytes)};
}

Result<> Checksum::add_from(int fd, Bytes end) {
  while (covered_ < end) {
    const auto chunk = read_chunk(fd, covered_, end);
    if (!chunk) return fail(chunk.error());
    add(*chunk);
  }
  return {};
}

std::string Checksum::value() const {
  crypto_generichash_state last = state_;
  std::string sum(crypto_generichash_BYTES, '\0');
  crypto_generichash_final(&last, reinterpret_cast<unsigned char*>(sum.data()), sum.size());
  return sum;
}

}  // namespace wattle::platform::checkpoint_protocol
