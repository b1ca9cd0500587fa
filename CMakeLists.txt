cmake_minimum_required(VERSION 3.24)
project(nashkit VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Equilibria of games that can only be played")

option(NASHKIT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(NASHKIT_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(NASHKIT_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(NASHKIT_WERROR "Treat warnings in our own programs as errors" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
nashkit_need(Eigen3)
nashkit_need(fmt)
find_package(Threads REQUIRED)

add_library(nashkit INTERFACE)
add_library(nashkit::nashkit ALIAS nashkit)
target_compile_features(nashkit INTERFACE cxx_std_20)
target_include_directories(nashkit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(nashkit INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>
                                        $<BUILD_INTERFACE:fmt::fmt-header-only> Threads::Threads)
include(cmake/Install.cmake)

if(NASHKIT_TESTS OR NASHKIT_EXAMPLES OR NASHKIT_BENCHMARKS)
  include(cmake/Programs.cmake)
endif()
if(NASHKIT_EXAMPLES)
  nashkit_add_folder(examples example)
endif()
if(NASHKIT_BENCHMARKS)
  nashkit_add_folder(benchmarks benchmark)
endif()
if(NASHKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  include(cmake/Checks.cmake)
endif()
