# An install script has the oldest policies, under which CMake itself would expand "@bindir@".
cmake_policy(VERSION 3.25)

# Runs at install time, when the prefix is known. `unit` and `bindir` count from it, unless they are absolute.
function(wattle_fill_unit template unit bindir)
  # The install script has cut the prefix's last slash, which leaves nothing of "/".
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  cmake_path(ABSOLUTE_PATH unit BASE_DIRECTORY "${prefix}" NORMALIZE)
  cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${prefix}" NORMALIZE)
  if(bindir MATCHES "[\"']")
    message(WARNING "systemd runs no program whose path has a quote in it, as ${bindir} has")
  endif()

  # The template quotes the path, which leaves systemd's specifiers to escape.
  string(REPLACE "%" "%%" bindir "${bindir}")
  file(READ "${template}" text)
  string(REPLACE "@bindir@" "${bindir}" text "${text}")
  file(WRITE "$ENV{DESTDIR}${unit}" "${text}")

  if(NOT unit MATCHES "^(/etc|/run|(/usr|/usr/local)?/lib)/systemd/system/")
    message(STATUS "systemd does not look there. To use the unit: systemctl enable --now '${unit}'")
  endif()
endfunction()
