# nashkit_add_compiled_target(INCLUDE_DIRECTORY) defines nashkit::compiled. It is built in the
# consumer's own build tree, also from an installed package, because it must have the consumer's flags.
function(nashkit_add_compiled_target include_directory)
  file(GLOB sources ${include_directory}/nashkit/detail/compiled/*.cpp)
  add_library(nashkit_compiled STATIC EXCLUDE_FROM_ALL ${sources})
  add_library(nashkit::compiled ALIAS nashkit_compiled)
  target_include_directories(nashkit_compiled PUBLIC ${include_directory})
  target_compile_definitions(nashkit_compiled PUBLIC NASHKIT_COMPILED)
  target_compile_features(nashkit_compiled PUBLIC cxx_std_23)
  target_compile_options(nashkit_compiled PRIVATE -fno-semantic-interposition)
  target_link_libraries(nashkit_compiled PUBLIC Eigen3::Eigen fmt::fmt Threads::Threads)
  set_target_properties(nashkit_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                    CXX_SCAN_FOR_MODULES OFF)
endfunction()
