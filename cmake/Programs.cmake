# How the tests, examples and benchmarks are built. Nothing here reaches users of the library.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  string(APPEND CMAKE_CXX_FLAGS " -O2 -DNDEBUG")
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
nashkit_require(CLI11)

set(nashkit_warnings -Wall -Wextra -Wpedantic -Wshadow $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
# The settings of our own programs, with neither form of the library.
add_library(nashkit_settings INTERFACE)
target_include_directories(nashkit_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(nashkit_settings INTERFACE NASHKIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(nashkit_settings INTERFACE ${nashkit_warnings} $<$<BOOL:${NASHKIT_WERROR}>:-Werror>)
if(NASHKIT_TESTS OR NASHKIT_BENCHMARKS)
  nashkit_require(nlohmann_json)
  target_link_libraries(nashkit_settings INTERFACE nlohmann_json::nlohmann_json)
endif()
foreach(library nashkit_compiled nashkit_compiled_analysis nashkit_compiled_learning)
  target_link_libraries(${library} PRIVATE nashkit_settings)
  set_target_properties(${library} PROPERTIES CXX_EXTENSIONS OFF)
endforeach()

# The command-line parser is slow to compile, so all programs share one copy.
add_library(nashkit_command_line STATIC EXCLUDE_FROM_ALL examples/support/command_line.cpp)
target_link_libraries(nashkit_command_line PRIVATE nashkit_settings CLI11::CLI11 fmt::fmt)
target_compile_options(nashkit_command_line PRIVATE -O0)

# Sets OUT to a true value if SOURCE includes anything of the search or of the Gaussian processes.
function(nashkit_uses_search source out)
  file(STRINGS ${source} lines REGEX
       "^#include .*(search|evaluations|design/|gp/|gp_learn|table|plot\\.hpp>|mpi|nashkit\\.hpp|saved_learners)")
  list(LENGTH lines ${out})
  return(PROPAGATE ${out})
endfunction()

# Each DIRECTORY/NAME.cpp becomes the target PREFIX_NAME and the program DIRECTORY/NAME. Further
# arguments go to add_executable.
function(nashkit_add_programs directory prefix)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${prefix}_${name} ${ARGN} ${source})
    nashkit_uses_search(${source} uses_search)
    if(uses_search)
      set(library nashkit::compiled)
    elseif(name STREQUAL matching_pennies)  # The first example must build quickly.
      set(library nashkit_compiled_learning)
    else()
      set(library nashkit_compiled_analysis)
    endif()
    target_link_libraries(${prefix}_${name} PRIVATE ${library} nashkit_settings nashkit_command_line)
    set_target_properties(${prefix}_${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
  endforeach()
endfunction()
