# A seed means the same simulation on every processor.

# Baseline x86-64 has no fused multiply-add. Elsewhere compilers use it unasked, and it rounds once, not twice.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-ffp-contract=off)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # GCC would note, for each std::pair of doubles, that its version 9 passed them differently.
  add_compile_options(-Wno-psabi)
endif()
