# What `cmake --install` puts where. Each package is one component: cli, agent, coordinator or trainer.
# Nothing goes outside the prefix, so an operator's /etc/wattle is never touched.

include(GNUInstallDirs)

# Not CMAKE_INSTALL_LIBDIR: systemd searches neither lib64 nor a multiarch folder.
set(WATTLE_UNIT_DIR lib/systemd/system CACHE STRING "Where the units go; a relative path counts from the prefix")
set(WATTLE_SYSUSERS_DIR lib/sysusers.d CACHE STRING "Where the coordinator's user is declared; likewise")

file(GLOB wattle_manuals CONFIGURE_DEPENDS packaging/man/*.[1-8])

function(wattle_install_program name component)
  install(TARGETS ${name} COMPONENT ${component})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/licenses/${name} COMPONENT ${component})
endfunction()

# The prefix may be given as late as `cmake --install --prefix`, so the unit is filled in only then.
function(wattle_install_daemon component)
  set(unit wattle-${component}.service)
  wattle_install_program(wattle-${component} ${component})
  install(FILES packaging/config/${component}.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples
          COMPONENT ${component})
  install(FILES systemd/${unit}.in RENAME ${unit} DESTINATION ${WATTLE_UNIT_DIR} COMPONENT ${component})
  install(CODE "include([[${PROJECT_SOURCE_DIR}/cmake/FillUnit.cmake]])
    wattle_fill_unit([[${PROJECT_SOURCE_DIR}/systemd/${unit}.in]] [[${WATTLE_UNIT_DIR}/${unit}]]
                     [[${CMAKE_INSTALL_BINDIR}]])" COMPONENT ${component})
endfunction()

wattle_install_program(wattle cli)
wattle_install_daemon(agent)
wattle_install_daemon(coordinator)
install(FILES systemd/wattle.sysusers RENAME wattle.conf DESTINATION ${WATTLE_SYSUSERS_DIR} COMPONENT coordinator)
if(WATTLE_TRAINER)
  wattle_install_program(wattle-train trainer)
endif()

# A page goes with the program that it is about, or whose configuration it is about.
foreach(page IN LISTS wattle_manuals)
  cmake_path(GET page FILENAME name)
  if(name MATCHES "^(wattle-)?(agent|coordinator)[.-]")
    set(component ${CMAKE_MATCH_2})
  elseif(name MATCHES "^wattle-train[.-]")
    set(component trainer)
  else()
    set(component cli)
  endif()
  if(WATTLE_TRAINER OR NOT component STREQUAL trainer)
    string(REGEX MATCH ".$" section ${name})
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section} COMPONENT ${component})
  endif()
endforeach()

install(FILES packaging/completions/wattle.bash RENAME wattle
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions COMPONENT cli)
install(FILES packaging/completions/_wattle DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/zsh/site-functions COMPONENT cli)
install(FILES packaging/completions/wattle.fish DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/fish/vendor_completions.d
        COMPONENT cli)

# Laid out as in the source, so that the links between them hold.
install(FILES README.md TYPE DOC COMPONENT cli)
install(DIRECTORY docs monitoring TYPE DOC COMPONENT cli PATTERN *_test.yml EXCLUDE)
install(FILES models/evolved.rule DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT cli)
install(PROGRAMS examples/policy.py DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT cli)
