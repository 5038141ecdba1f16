set(wattle_precompiled "")

pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf>=1.1)
find_program(BPF_CLANG NAMES clang clang-19 clang-14 REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)

# The byte order and the kernel's headers are those of the machine that the programs are for. Its C compiler knows
# both, wherever the distribution or a cross-build keeps them.
set(target bpfel)
if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
  set(target bpfeb)
endif()
list(TRANSFORM CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES PREPEND -idirafter OUTPUT_VARIABLE system_headers)

set(object ${CMAKE_CURRENT_BINARY_DIR}/counters.bpf.o)
set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/counters.skel.h)
# -g is for the types that CO-RE needs; `gen object` then drops the rest of the debugging data.
add_custom_command(OUTPUT ${skeleton}
  COMMAND ${BPF_CLANG} -target ${target} -O2 -g -Wall -Werror -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
          -I${PROJECT_SOURCE_DIR} ${bpf_CFLAGS} -nostdlibinc ${system_headers}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/counters.bpf.c -o ${object}.full
  COMMAND ${BPFTOOL} gen object ${object} ${object}.full
  COMMAND ${BPFTOOL} gen skeleton ${object} > ${skeleton}
  DEPENDS counters.bpf.c cpu.bpf.h kernel.bpf.h layout.h maps.bpf.h network.bpf.h
  BYPRODUCTS ${object} ${object}.full)

wattle_library(ebpf SOURCES counters.cpp loader.cpp ${skeleton} PUBLIC wattle_core
  PRIVATE wattle_platform PkgConfig::bpf)
target_include_directories(wattle_ebpf SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
