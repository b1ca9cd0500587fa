# Eigen dominates the cost of every translation unit, so checks that only need to read code read
# many programs as one: their includes first, and then each in a namespace of its own.

# nashkit_merge(OUTPUT SOURCES ... [GLOBAL_SOURCES ...] [FOOTER TEXT]) writes the merged file. Each
# source is in the namespace program_NAME, where NAME is its stem, or a hash if two stems are equal.
function(nashkit_merge output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOOTER "SOURCES;GLOBAL_SOURCES")
  set(includes)
  set(names)
  set(bodies "")
  set(suffix "  // NOLINT(bugprone-suspicious-include)\n")
  foreach(source IN LISTS arg_GLOBAL_SOURCES)
    string(APPEND bodies "#include \"${source}\"${suffix}")
  endforeach()
  foreach(source IN LISTS arg_SOURCES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^#include ")
    list(APPEND includes ${lines})
    cmake_path(GET source STEM name)
    if(name IN_LIST names)
      string(MD5 name ${source})
    endif()
    list(APPEND names ${name})
    string(APPEND bodies "namespace program_${name} {\n#include \"${source}\"${suffix}}\n")
  endforeach()
  list(REMOVE_DUPLICATES includes)
  list(JOIN includes "  // NOLINT\n" head)
  # A `main` inside a namespace is an ordinary function, which would need a return.
  set(pragma "#pragma GCC diagnostic ignored \"-Wreturn-type\"")
  file(CONFIGURE OUTPUT ${output} CONTENT "@head@  // NOLINT\n@pragma@\n@bodies@@arg_FOOTER@" @ONLY)
endfunction()
