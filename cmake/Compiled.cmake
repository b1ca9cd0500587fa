# nashkit_add_compiled_target(INCLUDE_DIRECTORY) defines nashkit::compiled. It is built in the
# consumer's own build tree, also from an installed package, because it must have the consumer's flags.
# It is three libraries, each linked to the one before, so that an example builds only what it calls.
function(nashkit_add_compiled_target include_directory)
  set(nashkit_compiled_learning learn check game build_signature)
  set(nashkit_compiled_analysis analysis stochastic utilities)
  set(nashkit_compiled search gp)
  set(dependencies Eigen3::Eigen fmt::fmt Threads::Threads)
  foreach(library nashkit_compiled_learning nashkit_compiled_analysis nashkit_compiled)
    list(TRANSFORM ${library} PREPEND ${include_directory}/nashkit/detail/compiled/)
    list(TRANSFORM ${library} APPEND .cpp)
    add_library(${library} STATIC EXCLUDE_FROM_ALL ${${library}})
    target_link_libraries(${library} PUBLIC ${dependencies})
    target_compile_options(${library} PRIVATE -fno-semantic-interposition)
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF
                                                OPTIMIZE_DEPENDENCIES ON)
    set(dependencies ${library})
  endforeach()
  target_include_directories(nashkit_compiled_learning PUBLIC ${include_directory})
  target_compile_definitions(nashkit_compiled_learning PUBLIC NASHKIT_COMPILED)
  target_compile_features(nashkit_compiled_learning PUBLIC cxx_std_23)
  # An alias would make a consumer's install(EXPORT) demand the libraries above. An imported target
  # is exported by its name, which find_package(nashkit) defines again.
  add_library(nashkit::compiled INTERFACE IMPORTED GLOBAL)
  target_link_libraries(nashkit::compiled INTERFACE nashkit_compiled)
endfunction()
