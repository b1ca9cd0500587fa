# Every C++ block of the manual is compiled and run. Its output must contain the text of each of its
# comments `// prints: TEXT`, and it needs at least one.
include(${PROJECT_SOURCE_DIR}/cmake/Merge.cmake)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(programs)
set(dispatch "")
foreach(page IN LISTS pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  cmake_path(GET page STEM stem)
  file(READ ${page} text)
  set(index 0)
  while(text MATCHES "```cpp\n(.*)")
    set(text "${CMAKE_MATCH_1}")
    string(FIND "${text}" "```" end)
    string(SUBSTRING "${text}" 0 ${end} code)
    string(MAKE_C_IDENTIFIER ${stem}_${index} name)
    math(EXPR index "${index} + 1")

    set(original ${PROJECT_BINARY_DIR}/snippets/${name}.cpp)
    file(CONFIGURE OUTPUT ${original} CONTENT "@code@" @ONLY)
    string(REPLACE "int main()" "void run()" code "${code}")
    file(CONFIGURE OUTPUT manual/${name}.cpp CONTENT "@code@" @ONLY)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/manual/${name}.cpp)
    string(APPEND dispatch "  if (name == \"${name}\") { program_${name}::run(); return 0; }\n")
    add_test(NAME manual.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_output --comments ${original}
                                         -- $<TARGET_FILE:test_programs> ${name})
  endwhile()
endforeach()

# The examples join them in one program, whose first argument selects what to run.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
foreach(example IN LISTS examples)
  cmake_path(GET example STEM name)
  string(APPEND dispatch "  if (name == \"${name}\") return program_${name}::main(argc - 1, argv + 1);\n")
endforeach()
nashkit_merge(${CMAKE_CURRENT_BINARY_DIR}/programs.cpp SOURCES ${programs} ${examples} FOOTER
              "int main(int argc, char** argv) {\n  const std::string name = argv[1];\n${dispatch}  return 2;\n}\n")
add_executable(test_programs ${CMAKE_CURRENT_BINARY_DIR}/programs.cpp)
target_link_libraries(test_programs PRIVATE nashkit::compiled nashkit_settings nashkit_command_line)
