# Most sources spend half their time on the same standard headers, so those are parsed once.

find_package(fmt REQUIRED)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/common_headers.txt wattle_common_headers)

# wattle_precompile(NAME [HEADER...]) parses the common headers and these, with the calling folder's flags.
function(wattle_precompile name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE wattle_options fmt::fmt)
  set(headers ${wattle_common_headers} ${ARGN})
  list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
  target_precompile_headers(${name} PRIVATE ${headers})
endfunction()

# Has the target use those that the variable `wattle_precompiled` names. Set it to nothing where flags differ, or
# where GCC 12 then warns falsely of array bounds in std::string.
function(wattle_use_precompiled target)
  if(wattle_precompiled)
    target_link_libraries(${target} PRIVATE fmt::fmt)
    target_precompile_headers(${target} REUSE_FROM ${wattle_precompiled})
  endif()
endfunction()

wattle_precompile(wattle_common_headers)
wattle_precompile(wattle_json_headers nlohmann/json.hpp)
set(wattle_precompiled wattle_common_headers)
