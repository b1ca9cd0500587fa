# nashkit_require(NAME...) uses each installed package, or else fetches its pinned release.
include(FetchContent)

# The target, the oldest version, the repository and the pinned tag of each package.
set(nashkit_Eigen3 Eigen3::Eigen 3.4 https://gitlab.com/libeigen/eigen.git 5.0.1)
set(nashkit_fmt fmt::fmt 9 https://github.com/fmtlib/fmt.git 12.2.0)
set(nashkit_Catch2 Catch2::Catch2 2.13 https://github.com/catchorg/Catch2.git v3.16.0)
set(nashkit_CLI11 CLI11::CLI11 2.1 https://github.com/CLIUtils/CLI11.git v2.7.2)
set(nashkit_nlohmann_json nlohmann_json::nlohmann_json 3.10 https://github.com/nlohmann/json.git v3.12.0)

function(nashkit_require)
  foreach(name IN LISTS ARGN)
    list(POP_FRONT nashkit_${name} target oldest repository tag)
    if(TARGET ${target})
      continue()
    endif()
    # No version is requested, because Eigen 5 and Catch2 3 reject a request for an older major one.
    FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                         SYSTEM EXCLUDE_FROM_ALL FIND_PACKAGE_ARGS CONFIG)
    FetchContent_MakeAvailable(${name})
    get_target_property(is_installed ${target} IMPORTED)
    if(is_installed)
      # FetchContent keeps the version variable in its own scope.
      find_package(${name} CONFIG QUIET)
      if(${name}_VERSION VERSION_LESS oldest)
        message(FATAL_ERROR "nashkit needs ${name} ${oldest} or later, but found ${${name}_VERSION}. "
                            "Pass -DCMAKE_DISABLE_FIND_PACKAGE_${name}=ON to fetch ${tag} instead.")
      endif()
    endif()
  endforeach()
endfunction()
