# Packages are made from this same build, so it has the protections that distributions ask for.

add_compile_options(-fstack-protector-strong -fstack-clash-protection)
# The C library's checks need an optimised build. A distribution may have chosen a level already.
if(NOT CMAKE_CXX_FLAGS MATCHES "_FORTIFY_SOURCE")
  add_compile_options("$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()
add_link_options(LINKER:-z,relro,-z,now)
