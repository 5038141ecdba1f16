# What every target shares: the language, the warnings and where programs go.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths in the cache's keys let two checkouts share their objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

add_library(wattle_options INTERFACE)
target_include_directories(wattle_options INTERFACE ${PROJECT_SOURCE_DIR})
# Designated initialisers leave out the fields whose defaults are right, hence the last flag.
target_compile_options(wattle_options INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                                                -Wno-sign-conversion -Wno-missing-field-initializers)
# An index out of range or an empty optional then stops the daemon, before it acts on garbage.
target_compile_definitions(wattle_options INTERFACE _GLIBCXX_ASSERTIONS)
target_link_options(wattle_options INTERFACE LINKER:--as-needed)

include(${CMAKE_CURRENT_LIST_DIR}/Precompiled.cmake)

# wattle_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes the static library wattle_NAME.
function(wattle_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(wattle_${name} STATIC ${arg_SOURCES})
  target_link_libraries(wattle_${name} PUBLIC wattle_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  wattle_use_precompiled(wattle_${name})
endfunction()

# wattle_proto(NAME STEM) makes the static library wattle_NAME_proto from STEM.proto.
function(wattle_proto name stem)
  set(proto ${CMAKE_CURRENT_SOURCE_DIR}/${stem}.proto)
  set(code ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb)
  add_custom_command(OUTPUT ${code}.cc ${code}.h
    COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR} ${proto}
    DEPENDS ${proto})
  add_library(wattle_${name}_proto STATIC ${code}.cc)
  target_include_directories(wattle_${name}_proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
  target_link_libraries(wattle_${name}_proto PUBLIC protobuf::libprotobuf-lite)
endfunction()

# wattle_program(NAME SOURCES ... LINK ...) makes bin/NAME in the build folder.
function(wattle_program name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE wattle_options ${arg_LINK})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()
