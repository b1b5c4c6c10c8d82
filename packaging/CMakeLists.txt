# What `cmake --install` and the Debian package hold. Installed files find one another by relative paths.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(data ${CMAKE_INSTALL_DATADIR}/heddle)
set(cmake_package ${CMAKE_INSTALL_DATADIR}/cmake/Heddle)
set(here ${CMAKE_CURRENT_BINARY_DIR})

install(TARGETS heddle)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-cc TYPE BIN)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/platforms ${PROJECT_SOURCE_DIR}/examples DESTINATION ${data}
  FILES_MATCHING REGEX "\\.([chf]|toml|parspec)$")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/boards DESTINATION ${data})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)

# The demo, for the build directory and to be installed.
function(heddle_demo output bin examples)
  file(RELATIVE_PATH examples ${bin} ${examples})
  configure_file(heddle-demo.in ${output} @ONLY)
endfunction()
heddle_demo(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-demo ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR}/examples)
heddle_demo(heddle-demo ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/heddle/examples)
install(PROGRAMS ${here}/heddle-demo TYPE BIN)

# find_package(Heddle)
configure_package_config_file(HeddleConfig.cmake.in HeddleConfig.cmake INSTALL_DESTINATION ${cmake_package}
  PATH_VARS CMAKE_INSTALL_BINDIR NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(HeddleConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES ${here}/HeddleConfig.cmake ${here}/HeddleConfigVersion.cmake HeddleParallelize.cmake DESTINATION ${cmake_package})
install(PROGRAMS launch DESTINATION ${cmake_package})

# The man page and the completions come from the program's own help.
file(GLOB manual_sources CONFIGURE_DEPENDS manuals/*.py manuals/*.in)
file(GLOB platforms CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/platforms/*.toml)
set(manuals heddle.1.gz heddle.bash _heddle heddle.fish)
add_custom_command(OUTPUT ${manuals}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/manuals/generate.py $<TARGET_FILE:heddle> ${platforms}
  DEPENDS heddle ${manual_sources}
  VERBATIM)
add_custom_target(manuals ALL DEPENDS ${manuals})

# Installs a file that was made here under the first of the names, and links to it under the others.
function(heddle_install_as made destination name)
  install(FILES ${here}/${made} DESTINATION ${destination} RENAME ${name})
  file(MAKE_DIRECTORY ${here}/links)
  foreach(alias IN LISTS ARGN)
    file(CREATE_LINK ${name} ${here}/links/${alias} SYMBOLIC)
    install(FILES ${here}/links/${alias} DESTINATION ${destination})
  endforeach()
endfunction()
set(HEDDLE_ZSH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where zsh's completion is installed")
heddle_install_as(heddle.1.gz ${CMAKE_INSTALL_MANDIR}/man1 heddle.1.gz heddle-cc.1.gz heddle-demo.1.gz)
heddle_install_as(heddle.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions heddle heddle-cc)
heddle_install_as(heddle.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d heddle.fish heddle-cc.fish)
heddle_install_as(_heddle ${HEDDLE_ZSH_COMPLETIONS} _heddle)

# The licences of the code that is inside the program: embedded, linked statically, or from headers.
foreach(package node-d3 libisl-dev libcli11-dev nlohmann-json3-dev libfmt-dev libtomlplusplus-dev
                llvm-${LLVM_VERSION_MAJOR}-dev libclang-${LLVM_VERSION_MAJOR}-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package}.copyright)
  else()
    message(WARNING "The licence of ${package} was not found. Add it before you pass this heddle on.")
  endif()
endforeach()

# The Debian package. dpkg-shlibdeps adds the shared libraries, and libclang-common has Clang's own headers.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/Maintainer.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION "heddle turns a sequential C program into a parallel one that prints the same
bytes. It finds parallel loops, wavefronts, pipelines and tasks, and shows the
trade-offs of time, energy and communication.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-${LLVM_VERSION_MAJOR}-dev, gcc | clang, libc6-dev | libc-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "make, f2c")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, graphviz, gtkwave, mpich, libmpich-dev, libmetis-dev")
include(CPack)
