# nashkit_add_compiled_target(INCLUDE_DIRECTORY) defines nashkit::compiled. It is built in the
# consumer's own build tree, also from an installed package, because it must have the consumer's flags.
# The part behind learn.hpp is a library of its own, so that a learning example builds only that.
function(nashkit_add_compiled_target include_directory)
  file(GLOB learning_sources ${include_directory}/nashkit/detail/compiled/*.cpp)
  set(search_sources ${learning_sources})
  list(FILTER search_sources INCLUDE REGEX "/(gp|search)[^/]*$")
  list(REMOVE_ITEM learning_sources ${search_sources})

  add_library(nashkit_compiled_learning STATIC EXCLUDE_FROM_ALL ${learning_sources})
  target_include_directories(nashkit_compiled_learning PUBLIC ${include_directory})
  target_compile_definitions(nashkit_compiled_learning PUBLIC NASHKIT_COMPILED)
  target_compile_features(nashkit_compiled_learning PUBLIC cxx_std_23)
  target_link_libraries(nashkit_compiled_learning PUBLIC Eigen3::Eigen fmt::fmt Threads::Threads)

  add_library(nashkit_compiled STATIC EXCLUDE_FROM_ALL ${search_sources})
  add_library(nashkit::compiled ALIAS nashkit_compiled)
  target_link_libraries(nashkit_compiled PUBLIC nashkit_compiled_learning)

  set_target_properties(nashkit_compiled nashkit_compiled_learning PROPERTIES
                        POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF OPTIMIZE_DEPENDENCIES ON)
  set_property(TARGET nashkit_compiled nashkit_compiled_learning APPEND
               PROPERTY COMPILE_OPTIONS -fno-semantic-interposition)
endfunction()
