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
    const bool reads_variables = text.contains("variables.txt");
    std::size_t copied = 0;
    for (std::size_t open = text.find('{'); open < text.size(); open = text.find('{', open + 1)) {
      const std::size_t close = text.find_first_of("{}\n", open + 1);
      if (close >= text.size() || text[close] != '}') {
        continue;
      }
      const std::string_view inside = text.substr(open + 1, close - open - 1);
      const std::string_view name =
          std::ranges::contains(names, inside) ? inside : inside.substr(0, inside.rfind(':'));
      const auto found = std::ranges::find(names, name);
      if (open > 0 && text[open - 1] == '$') {
        // A script may have set such a shell variable from variables.txt.
        if (std::ranges::contains(layout.variables, name) && !reads_variables) {
          hint_ = fmt::format("${{{}}}, which is plain text; remove the $", inside);
        }
      } else if (found != names.end()) {
        fields_.push_back({.prefix = std::string{text.substr(copied, open - copied)},
                           .variable = found - names.begin(),
                           .format = fmt::format("{{{}}}", inside.substr(name.size()))});
        check_format(fields_.back(), inside);
        copied = close + 1;
      } else if (!name.empty() && std::ranges::all_of(name, is_word_character)) {
        hint_ = fmt::format("{{{}}}, which is no variable", name);
      }
    }
    suffix_ = text.substr(copied);
  }

  [[nodiscard]] bool has_field(Index variable) const {
    return std::ranges::contains(fields_, variable, &Field::variable);
  }

  /// Describes something in braces that may have been meant as a field, or is empty.
  [[nodiscard]] const std::string& get_hint() const { return hint_; }

  /// Adds to each variable's list the formats of its fields, except the exact default.
  void collect_formats(std::vector<std::vector<std::string>>& formats) const {
    for (const Field& field : fields_) {
      if (field.variable < std::ssize(formats) && field.format != "{}" &&
          !std::ranges::contains(formats[field.variable], field.format)) {
        formats[field.variable].push_back(field.format);
      }
    }
  }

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
    const bool is_integer = variable < std::ssize(layout.is_integer) && layout.is_integer[variable];
    return is_integer && has_only_width(format)
               ? fmt::format(fmt::runtime(format), std::llround(value))
               : format_number(value, format);
  }

  /// Unless `format` has a precision or a type, the number has a decimal point. Without one,
  /// Fortran's F10.4 reads 40 as 0.004.
  static std::string format_number(double value, const std::string& format) {
    if (!has_only_width(format)) {
      return format.ends_with("d}") ? fmt::format(fmt::runtime(format), std::llround(value))
                                    : fmt::format(fmt::runtime(format), value);
    }
    std::string text = fmt::to_string(value);
    if (!text.contains('.')) {
      text.insert(std::min(text.find('e'), text.size()), ".0");
    }
    // Text is aligned left by default, and numbers right.
    return fmt::format(
        fmt::runtime(format.size() > 2 && is_digit(format[2]) ? "{:>" + format.substr(2) : format),
        text);
  }

 private:
  struct Field {
    std::string prefix;  ///< The plain text before it.
    Index variable;      ///< The two indices after the variables' are the trial and the seed.
    std::string format;
  };

  static bool has_only_width(std::string_view format) {
    return format.find_first_not_of("{:<>^0123456789}") == std::string_view::npos &&
           !format.starts_with("{:0");
  }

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
    for (const std::string& label : layout_->get_labels(field.variable)) {
      const std::string text = fmt::format(fmt::runtime(field.format), label);
      require(text.contains(label),
              "the field {{{}}} writes the label {} as {}; remove its precision", inside, label,
              text);
    }
  }

  const JournalLayout* layout_;
  std::vector<Field> fields_;
  std::string suffix_;
  std::string hint_;
};

}  // namespace nashkit::detail
