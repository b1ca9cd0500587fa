#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace nashkit::detail {

/// A text with fields such as `{width}` and `{width:10.4f}`. Braces that hold no known name are
/// plain text, as in JSON or a shell script.
class InputTemplate {
 public:
  /// It refers to `layout`. Throws `InvalidArgument` if a field has an invalid format.
  InputTemplate(std::string_view text, const JournalLayout& layout) : layout_{&layout} {
    std::vector<std::string> names = layout.variables;
    names.insert(names.end(), {"trial", "seed"});
    std::size_t copied = 0;
    for (std::size_t open = text.find('{'); open < text.size(); open = text.find('{', open + 1)) {
      const std::size_t close = text.find_first_of("{}\n", open + 1);
      if (close >= text.size() || text[close] != '}' || (open > 0 && text[open - 1] == '$')) {
        continue;
      }
      const std::string_view inside = text.substr(open + 1, close - open - 1);
      const std::string_view name =
          std::ranges::contains(names, inside) ? inside : inside.substr(0, inside.rfind(':'));
      if (const auto found = std::ranges::find(names, name); found != names.end()) {
        fields_.push_back({.prefix = std::string{text.substr(copied, open - copied)},
                           .variable = found - names.begin(),
                           .format = fmt::format("{{{}}}", inside.substr(name.size()))});
        check_format(fields_.back(), inside);
        copied = close + 1;
      } else if (!name.empty() && std::ranges::all_of(name, is_word_character)) {
        unknown_name_ = name;
      }
    }
    suffix_ = text.substr(copied);
  }

  [[nodiscard]] bool has_field(Index variable) const {
    return std::ranges::contains(fields_, variable, &Field::variable);
  }

  /// A word in braces that is no variable, or empty.
  [[nodiscard]] const std::string& get_unknown_name() const { return unknown_name_; }

  [[nodiscard]] std::string substitute(const Trial& trial) const {
    std::string text;
    for (const Field& field : fields_) {
      text += field.prefix + format_field(field, trial);
    }
    return text + suffix_;
  }

  /// A label, or the shortest number that reads back to the same bits.
  static std::string format_variable(const JournalLayout& layout, Index variable, double value,
                                     const std::string& format = "{}") {
    if (const std::vector<std::string>& labels = layout.get_labels(variable); !labels.empty()) {
      return fmt::format(fmt::runtime(format), labels[static_cast<Index>(value)]);
    }
    return format.ends_with("d}") ? fmt::format(fmt::runtime(format), std::llround(value))
                                  : fmt::format(fmt::runtime(format), value);
  }

 private:
  struct Field {
    std::string prefix;  ///< The plain text before it.
    Index variable;      ///< The two indices after the variables' are the trial and the seed.
    std::string format;
  };

  [[nodiscard]] std::string format_field(const Field& field, const Trial& trial) const {
    const Index extra = field.variable - std::ssize(layout_->variables);
    return extra < 0 ? format_variable(*layout_, field.variable, trial.point[field.variable],
                                       field.format)
                     : fmt::format(fmt::runtime(field.format),
                                   extra == 0 ? static_cast<std::uint64_t>(trial.id) : trial.seed);
  }

  void check_format(const Field& field, std::string_view inside) const {
    try {
      std::ignore = format_field(field, {.point = Vector::Zero(std::ssize(layout_->variables))});
    } catch (const fmt::format_error& error) {
      require(false, "the field {{{}}} has an invalid format ({}); write it as 10.4f, .6E or 5d",
              inside, error.what());
    }
    if (field.variable < std::ssize(layout_->values)) {
      for (const double value : layout_->values[field.variable]) {
        const std::string text = format_variable(*layout_, field.variable, value, field.format);
        require(
            std::abs(parse_number(trim(text)).value_or(value) - value) <= 1e-4 * std::abs(value),
            "the field {{{}}} writes the value {} as {}; give it more digits", inside, value, text);
      }
    }
  }

  const JournalLayout* layout_;
  std::vector<Field> fields_;
  std::string suffix_;
  std::string unknown_name_;
};

}  // namespace nashkit::detail
