cmake_minimum_required(VERSION 3.24)
project(consumer CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(nashkit GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(nashkit)
else()
  find_package(nashkit 0.1 REQUIRED)
endif()

add_executable(first first.cpp)
target_link_libraries(first PRIVATE nashkit::nashkit)
