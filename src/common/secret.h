#pragma once

#include <string_view>

#include <openssl/crypto.h>

namespace tusk {

// Takes the same time wherever the two differ. An empty secret matches nothing.
inline bool SecretsMatch(std::string_view expected, std::string_view given) {
  return !expected.empty() && expected.size() == given.size() &&
         CRYPTO_memcmp(expected.data(), given.data(), given.size()) == 0;
}

}  // namespace tusk
