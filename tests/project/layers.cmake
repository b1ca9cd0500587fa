# Checks the layout of the headers: the direction of includes, and what is public.
cmake_minimum_required(VERSION 4.4)

# Each layer may include only itself and those listed for it.
set(core)
set(numerics core)
set(sets ${numerics} numerics)
set(game ${sets} sets)
set(bandit ${game} game)
set(analysis ${game} game)
set(gp ${numerics} numerics)
set(table ${numerics} numerics)
set(search ${sets} sets gp table)
set(learn.hpp ${game} game bandit analysis)
set(search.hpp ${search} search)
set(mpi.hpp ${search.hpp} search.hpp)
set(plot.hpp ${search} search plot)
set(plot ${search} search)
set(gp_learn ${bandit} bandit gp)
set(gp_learn.hpp ${gp_learn} gp_learn learn.hpp)
set(nashkit.hpp analysis learn.hpp search.hpp)

# Within the search, a stage may not include a later one.
set(stages space models candidates posterior)

# USE=HEADER, for the dependencies that the check of each header alone has precompiled.
set(required_includes fmt::=fmt/ fmt::join=fmt/ranges std::map<=map std::unordered_map<=unordered_map
    "std::[io]fstream=fstream" "std::[io]stringstream=sstream" std::quoted=iomanip std::random_device=random
    std::mutex=mutex std::condition_variable=condition_variable "std::(to|from)_chars=charconv" "O_RD(ONLY|WR)=fcntl.h"
    "::(access|close|pread|pwrite|unlink)[(]=unistd.h" ::sigaction=signal.h ::posix_spawn=spawn.h)

file(GLOB_RECURSE headers RELATIVE ${HEADERS} ${HEADERS}/*.hpp)
if(NOT headers)
  message(FATAL_ERROR "no headers in ${HEADERS}")
endif()

function(get_stage_index path out)
  string(REGEX MATCH "detail/search/([a-z]+)/" match "${path}")
  list(FIND stages "${CMAKE_MATCH_1}" index)
  set(${out} ${index} PARENT_SCOPE)
endfunction()

foreach(header IN LISTS headers)
  string(REGEX REPLACE "^(detail/)?([^/]+).*" "\\2" layer ${header})
  get_stage_index(${header} stage)
  file(STRINGS ${HEADERS}/${header} lines REGEX "^#include (<nashkit/|\")")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include <nashkit/(detail/)?([^/>]+).*" "\\2" used "${line}")
    get_stage_index("${line}" used_stage)
    if((NOT used IN_LIST ${layer} AND NOT used STREQUAL layer) OR
       (stage GREATER -1 AND used_stage GREATER stage))
      message(SEND_ERROR "${header} may not have ${line}")
    endif()
  endforeach()

  file(READ ${HEADERS}/${header} text)
  if(NOT header MATCHES "^detail/" AND text MATCHES "namespace (nashkit::)?detail")
    message(SEND_ERROR "${header} is public, so it may not declare anything in namespace detail")
  endif()
  foreach(rule IN LISTS required_includes)
    string(REPLACE "=" ";" rule "${rule}")
    list(POP_FRONT rule use)
    if(text MATCHES "${use}" AND NOT text MATCHES "#include <${rule}")
      message(SEND_ERROR "${header} uses ${use}, so it must include <${rule}")
    endif()
  endforeach()
  if(text MATCHES "Eigen::" AND NOT text MATCHES "#include <(Eigen/|nashkit/core/types)")
    message(SEND_ERROR "${header} uses Eigen, so it must include it or core/types.hpp")
  endif()
endforeach()
