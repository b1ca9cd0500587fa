# Sourced by the run scripts. It moves to the top of the checkout and gets the tools to build it.

cd "$(dirname "${BASH_SOURCE[0]}")/.."
jobs=$(getconf _NPROCESSORS_ONLN)

can_install() { [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; }

install_packages() {
  echo "Installing with apt: $*"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# require_programs PROGRAM:PACKAGE... installs what is missing, or prints the command and fails.
require_programs() {
  local pair missing=()
  for pair; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  if [ ${#missing[@]} = 0 ]; then
    return
  elif can_install; then
    install_packages "${missing[@]}"
  else
    echo "Missing: ${missing[*]}. On Debian or Ubuntu: sudo apt-get install ${missing[*]}" >&2
    return 1
  fi
}

# install_libraries PACKAGE... installs them where it may. Elsewhere CMake finds or fetches them.
install_libraries() {
  local package missing=()
  can_install || return 0
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# build_preset PRESET [CMAKE OPTIONS...] -- [TARGET...]
build_preset() {
  local preset=$1 options=()
  shift
  while [ "$1" != -- ]; do
    options+=("$1")
    shift
  done
  shift
  cmake --preset "$preset" --log-level=NOTICE "${options[@]}" >/dev/null
  cmake --build "build/$preset" --parallel "$jobs" --target "${@:-all}" -- --no-print-directory
}

# Fails with one message that lists the tools that are missing or too old.
check_toolchain() {
  local problems=() versions gcc_major clang_major
  versions=$(echo '__GNUC__ __clang_major__' | "${CXX:-c++}" -E -P -x c++ - 2>/dev/null || true)
  read -r gcc_major clang_major <<<"$versions"
  if [[ $clang_major =~ ^[0-9]+$ ]]; then
    ((clang_major >= 22)) || problems+=("the compiler is clang $clang_major")
  elif ((${gcc_major:-0} < 16)); then
    problems+=("the compiler is ${gcc_major:+GCC }${gcc_major:-missing}")
  fi
  local cmake_version
  cmake_version=$(cmake --version 2>/dev/null | awk 'NR == 1 { print $3 }' || true)
  printf '4.4\n%s\n' "${cmake_version:-0}" | sort --check=quiet --version-sort ||
    problems+=("CMake is ${cmake_version:-missing}")
  if [ ${#problems[@]} != 0 ]; then
    echo "nashkit needs GCC 16 (or clang 22) and CMake 4.4, but ${problems[0]}${problems[1]:+ and ${problems[1]}}." \
      "Install them, for example with: micromamba create -n nashkit -c conda-forge gxx=16 cmake=4.4" >&2
    exit 1
  fi
}

check_toolchain
require_programs make:make git:git
install_libraries libeigen3-dev libfmt-dev libcli11-dev
