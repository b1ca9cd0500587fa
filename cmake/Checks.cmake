# The targets `check_headers`, `check_tidy`, `check_benchmarks` and `check_all`, for contributors.
include(${CMAKE_CURRENT_LIST_DIR}/Merge.cmake)

# clang's tools must read the standard library of the compiler in use.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
cmake_path(GET libgcc PARENT_PATH gcc_directory)

set(checked_headers ${nashkit_headers})
if(NOT MPI_FOUND)
  list(FILTER checked_headers EXCLUDE REGEX "mpi[^/]*$")
endif()
list(JOIN checked_headers "\n" header_list)
file(CONFIGURE OUTPUT headers.txt CONTENT "@header_list@\n" @ONLY)
set(directories "$<TARGET_PROPERTY:tidy_units,INCLUDE_DIRECTORIES>")
add_custom_target(check_headers COMMAND_EXPAND_LISTS VERBATIM
                  COMMAND ${PROJECT_SOURCE_DIR}/tests/project/check_headers ${PROJECT_BINARY_DIR}/headers.txt
                          --gcc-install-dir=${gcc_directory} -I${PROJECT_SOURCE_DIR}/include
                          "$<LIST:TRANSFORM,$<FILTER:${directories},EXCLUDE,^(/usr/include|${PROJECT_SOURCE_DIR}/include)$>,PREPEND,-isystem>")

# clang-tidy reads every source file, and through them every header, in two merged units.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS tests/*.cpp examples/*.cpp benchmarks/*.cpp)
if(NOT MPI_FOUND)
  list(FILTER sources EXCLUDE REGEX "/tests/mpi/")
endif()
set(separate_sources ${sources})
list(FILTER separate_sources INCLUDE REGEX "/support/[^/]*$")
list(REMOVE_ITEM sources ${separate_sources})
set(search_sources)
foreach(source IN LISTS sources)
  nashkit_uses_search(${source} uses_search)
  if(uses_search)
    list(APPEND search_sources ${source})
  endif()
endforeach()
list(REMOVE_ITEM sources ${search_sources})
set(compiled ${PROJECT_SOURCE_DIR}/include/nashkit/detail/compiled)
nashkit_merge(${PROJECT_BINARY_DIR}/tidy/search.cpp SOURCES ${search_sources}
              GLOBAL_SOURCES ${compiled}/gp.cpp ${compiled}/search.cpp ${compiled}/build_signature.cpp)
nashkit_merge(${PROJECT_BINARY_DIR}/tidy/learning.cpp SOURCES ${sources}
              GLOBAL_SOURCES ${compiled}/analysis.cpp ${compiled}/check.cpp ${compiled}/game.cpp
                             ${compiled}/learn.cpp ${compiled}/stochastic.cpp ${compiled}/utilities.cpp)
set(merged ${PROJECT_BINARY_DIR}/tidy/search.cpp ${PROJECT_BINARY_DIR}/tidy/learning.cpp)

# Never built: it puts their flags into the compilation database.
add_library(tidy_units OBJECT EXCLUDE_FROM_ALL ${merged})
target_link_libraries(tidy_units PRIVATE nashkit::nashkit nashkit_test_main
                                         $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)

add_custom_target(check_tidy)
foreach(unit IN LISTS merged separate_sources)
  cmake_path(GET unit STEM name)
  add_custom_target(tidy_${name} COMMAND clang-tidy-22 --quiet -p ${PROJECT_BINARY_DIR}
                    --extra-arg=--gcc-install-dir=${gcc_directory} --extra-arg=-Wno-c2y-extensions
                    --extra-arg=-Wno-unused-command-line-argument
                    --config-file=${PROJECT_SOURCE_DIR}/.clang-tidy ${unit} VERBATIM)
  add_dependencies(check_tidy tidy_${name})
endforeach()

# The benchmarks are compiled and linked as one program, without optimisation.
file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*.cpp)
nashkit_merge(${PROJECT_BINARY_DIR}/benchmarks.cpp SOURCES ${benchmarks} FOOTER "int main() {}\n")
add_executable(check_benchmarks EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/benchmarks.cpp)
target_compile_options(check_benchmarks PRIVATE -O0)
target_link_libraries(check_benchmarks PRIVATE nashkit::compiled nashkit_settings nashkit_command_line)

add_custom_target(check_all)
add_dependencies(check_all check_tidy check_headers check_benchmarks)
