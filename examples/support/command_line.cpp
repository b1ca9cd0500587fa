#include "examples/support/command_line.hpp"

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

namespace support {
namespace {

void add(CLI::App& app, const Option& option, bool* value) {
  app.add_flag(option.name, *value, option.help);
}

template <class Value>
void add(CLI::App& app, const Option& option, Value* value) {
  app.add_option(option.name, *value, option.help)->capture_default_str();
}

}  // namespace

int run(int argc, char** argv, const std::string& description,
        std::initializer_list<Option> options, const std::function<void()>& body) {
  try {
    CLI::App app{description};
    for (const Option& option : options) {
      std::visit([&](auto* value) { add(app, option, value); }, option.value);
    }
    CLI11_PARSE(app, argc, argv);
    body();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace support
