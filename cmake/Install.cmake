# `cmake --install` and `cpack` lay out the headers and a package for find_package(nashkit).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/nashkit)
configure_package_config_file(cmake/nashkitConfig.cmake.in nashkitConfig.cmake
                              INSTALL_DESTINATION ${package_directory}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(nashkitConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
install(TARGETS nashkit EXPORT nashkitTargets FILE_SET HEADERS)
install(DIRECTORY include/nashkit/detail/compiled DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nashkit/detail)
install(EXPORT nashkitTargets NAMESPACE nashkit:: DESTINATION ${package_directory})
install(FILES cmake/Compiled.cmake cmake/Compiler.cmake ${PROJECT_BINARY_DIR}/nashkitConfig.cmake
              ${PROJECT_BINARY_DIR}/nashkitConfigVersion.cmake DESTINATION ${package_directory})
install(FILES LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME nashkit-${PROJECT_VERSION})
  include(CPack)
endif()
