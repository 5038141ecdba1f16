#pragma once

#include "tests/support/check.hpp"

namespace wattle::test {

template <class T>
std::string why_not(const Result<T>& result) {
  return result ? "it succeeded" : describe(result.error());
}

}  // namespace wattle::test
