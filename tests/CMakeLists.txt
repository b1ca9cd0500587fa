nashkit_require(Catch2)

add_library(nashkit_test_main STATIC support/main.cpp support/allocations.cpp)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(nashkit_test_main PUBLIC NASHKIT_SANITIZED)
endif()
target_link_libraries(nashkit_test_main PUBLIC nashkit_settings Catch2::Catch2)
target_include_directories(nashkit_test_main PUBLIC .)
target_compile_definitions(nashkit_test_main PUBLIC NASHKIT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

set(NASHKIT_TEST_TAG "" CACHE STRING "Build and run only the test cases with this Catch2 tag")

# One program for each module, compiled as one unit because Eigen dominates the time of each.
foreach(module search bandit analysis gp table sets game core)
  file(GLOB module_sources CONFIGURE_DEPENDS ${module}/*.cpp)
  set(sources)
  foreach(source IN LISTS module_sources)
    file(READ ${source} text)
    string(FIND "${text}" "${NASHKIT_TEST_TAG}" position)
    if(position GREATER -1)
      list(APPEND sources ${source})
      cmake_path(GET source STEM name)
      add_test(NAME ${module}.${name}
               COMMAND test_${module} --filenames-as-tags "[#${name}]${NASHKIT_TEST_TAG}")
      set_tests_properties(${module}.${name} PROPERTIES LABELS unit FAIL_REGULAR_EXPRESSION "No tests ran")
    endif()
  endforeach()
  if(sources)
    add_executable(test_${module} ${sources})
    target_link_libraries(test_${module} PRIVATE nashkit_test_main nashkit::compiled)
    set_target_properties(test_${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
if(NASHKIT_TEST_TAG)
  return()
endif()

# The longest tests start first, so that no core idles at the end.
set_tests_properties(analysis.families search.engine_families search.engine_solutions PROPERTIES COST 100)

find_program(NASHKIT_GNUPLOT gnuplot)
if(NOT NASHKIT_GNUPLOT)
  set_tests_properties(search.plots PROPERTIES DISABLED ON)
endif()

if(MPI_FOUND)
  add_executable(test_mpi mpi/ranks.cpp)
  target_link_libraries(test_mpi PRIVATE nashkit::compiled nashkit_settings MPI::MPI_CXX)
  target_compile_options(test_mpi PRIVATE -O0)
  add_test(NAME mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:test_mpi>)
  # Open MPI otherwise refuses more ranks than cores, and root. The ranks share this host.
  set_tests_properties(mpi PROPERTIES TIMEOUT 300 ENVIRONMENT
    "OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_btl=^tcp")
endif()

if(NASHKIT_EXAMPLES)
  add_subdirectory(project)
endif()
