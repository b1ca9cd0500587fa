#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace support {

/// One command-line option. `value` holds the default and receives what the user gives.
struct Option {
  using Value = std::variant<bool*, std::ptrdiff_t*, std::uint64_t*, double*, std::string*,
                             std::vector<std::string>*>;

  Option(std::string flag, Value target, std::string description)
      : name{std::move(flag)}, value{target}, help{std::move(description)} {}

  std::string name;
  Value value;
  std::string help;
};

/// Throws with the formatted message unless `is_valid`.
template <class... Values>
void check_option(bool is_valid, fmt::format_string<const Values&...> message,
                  const Values&... values) {
  if (!is_valid) {
    throw std::invalid_argument{fmt::format(message, values...)};
  }
}

/// The whole of a `main`: reads the options, answers --help, runs `body` and reports its errors.
int run(int argc, char** argv, const std::string& description,
        std::initializer_list<Option> options, const std::function<void()>& body);

}  // namespace support
