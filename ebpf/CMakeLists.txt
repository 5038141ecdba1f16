set(wattle_precompiled "")

pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf>=1.1)
find_program(BPF_CLANG NAMES clang-14 clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

set(object ${CMAKE_CURRENT_BINARY_DIR}/counters.bpf.o)
set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/counters.skel.h)
# -g is for the types that CO-RE needs; `gen object` then drops the rest of the debugging data.
add_custom_command(OUTPUT ${skeleton}
  COMMAND ${BPF_CLANG} -target bpf -O2 -g -Wall -Werror -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
          -I${PROJECT_SOURCE_DIR} ${bpf_CFLAGS} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/counters.bpf.c -o ${object}.full
  COMMAND ${BPFTOOL} gen object ${object} ${object}.full
  COMMAND ${BPFTOOL} gen skeleton ${object} > ${skeleton}
  DEPENDS counters.bpf.c cpu.bpf.h kernel.bpf.h layout.h maps.bpf.h network.bpf.h
  BYPRODUCTS ${object} ${object}.full)

wattle_library(ebpf SOURCES counters.cpp loader.cpp ${skeleton} PUBLIC wattle_core
  PRIVATE wattle_platform PkgConfig::bpf)
target_include_directories(wattle_ebpf SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
