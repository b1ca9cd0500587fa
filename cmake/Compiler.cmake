# Sets nashkit_compiler_error to a message if the C++ compiler cannot build nashkit.
set(nashkit_compiler_error "")
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  string(CONCAT nashkit_compiler_error
         "nashkit needs GCC 16 or clang 22, and the compiler is ${CMAKE_CXX_COMPILER_ID} "
         "${CMAKE_CXX_COMPILER_VERSION}. Install g++-16, or conda-forge's package gxx=16, set CXX "
         "to it, and configure in a new build directory.")
endif()
