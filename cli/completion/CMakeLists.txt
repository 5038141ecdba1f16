set(folder ${PROJECT_SOURCE_DIR}/packaging/completions)
file(READ ${folder}/wattle.bash bash_script)
file(READ ${folder}/_wattle zsh_script)
file(READ ${folder}/wattle.fish fish_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${folder}/wattle.bash ${folder}/_wattle ${folder}/wattle.fish)
configure_file(scripts.hpp.in include/cli/completion/scripts.hpp @ONLY)

target_sources(wattle_cli PRIVATE complete.cpp completion.cpp offers.cpp)
target_include_directories(wattle_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
