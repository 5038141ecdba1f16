#include "platform/base64.hpp"

#include <sodium.h>

#include <array>

namespace wattle::platform {
namespace {

int variant_of(Base64 alphabet) {
  constexpr std::array variants{sodium_base64_VARIANT_ORIGINAL, sodium_base64_VARIANT_URLSAFE,
                                sodium_base64_VARIANT_URLSAFE_NO_PADDING};
  return variants.at(static_cast<std::size_t>(alphabet));
}

}  // namespace

std::string to_base64(std::string_view bytes, Base64 alphabet) {
  std::string text(sodium_base64_encoded_len(bytes.size(), variant_of(alphabet)), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), variant_of(alphabet));
  text.pop_back();
  return text;
}

std::optional<std::string> from_base64(std::string_view text, Base64 alphabet) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), " \t\r\n", &size, nullptr, variant_of(alphabet)) != 0)
    return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace wattle::platform
