#pragma once
#include <cstdlib>
#include <string>
inline double knob(const char* name, double usual) {
  const char* text = std::getenv((std::string("K_") + name).c_str());
  return text != nullptr ? std::atof(text) : usual;
}
#define KNOB(name, usual)                           \
  ([] {                                             \
    static const double value = knob(#name, usual); \
    return value;                                   \
  }())
