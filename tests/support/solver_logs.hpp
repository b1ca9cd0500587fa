#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/search/execution/output/log_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

/// Seeded solver logs whose outputs, mass and stress, are known.
namespace solver_logs {

namespace nk = nashkit;

struct Log {
  std::string text;
  /// Empty if the solver gave no result, so that any reading is wrong.
  std::vector<double> expected;
  bool is_documented = true;  ///< Whether the manual's grammar promises to read it.
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_{seed, 'l'} {}

  Log generate() && {
    append_noise();
    const nk::Index form = random_.below(8);
    if (form < 3) {
      append_named_values();
    } else if (form < 6) {
      append_table();
    } else if (form < 7) {
      append_json();
    } else {
      append_positions();
    }
    if (draw(0.1)) {
      // The cut falls after the first digit of the results, and no later than their last.
      log_.text.resize(result_begin_ + 1 + random_.below(result_end_ - result_begin_));
      log_.is_documented = false;
      log_.text.insert(0, iteration_count_ == 0 ? std::string(4096, '=') + '\n' : "");
    } else if (draw(0.5)) {
      log_.text += pick({"done\n", "Normal termination\n\n", "-----\nTotal wall time: 0:00:01\n"});
    }
    decorate();
    return log_;
  }

 private:
  using Pair = std::array<std::string, 2>;

  bool draw(double probability) { return random_.uniform() < probability; }

  std::string_view pick(std::initializer_list<std::string_view> choices) {
    return choices.begin()[random_.below(std::ssize(choices))];
  }

  /// The next two numbers as text. They become the expected values.
  Pair draw_values(bool is_json = false) {
    Pair texts;
    log_.expected.clear();
    for (std::string& text : texts) {
      const double value = random_.uniform(-100, 1000);
      text = fmt::format(fmt::runtime(pick({"{}", "{:.3f}", "{:.6e}", "{:.4E}", "{:.1f}"})), value);
      log_.expected.push_back(std::stod(text));
      if (text.contains('E') && !is_json && draw(0.5)) {
        text[text.find('E')] = 'D';
      }
    }
    return texts;
  }

  void append_noise() {
    for (nk::Index count = random_.below(4); count > 0; --count) {
      log_.text += pick({"Solver 2.1 (built 2020-03-04)\n", "width = 3.5\nheight: 12\n", "\n",
                         "Reading 1200 nodes from mesh.inp\n", "WARNING: 3 distorted elements\n",
                         "Options:\n  tolerance = 1e-8\n", "****************\n"});
    }
  }

  /// Appends the iterations, then the result. `format_row` takes the values and the step.
  void append_rows(const auto& format_row, bool is_json = false) {
    iteration_count_ = random_.below(5);
    for (nk::Index step = 0; step <= iteration_count_; ++step) {
      const Pair values = draw_values(is_json);
      const std::string row = format_row(values, step);
      const std::array positions{row.find(values[0]), row.rfind(values[1])};
      const std::size_t last = positions[0] < positions[1] ? 1 : 0;
      result_begin_ = log_.text.size() + row.find_first_of("0123456789", positions.at(1 - last));
      result_end_ = log_.text.size() + positions.at(last) + values.at(last).size();
      log_.text += row;
      if (step < iteration_count_ && draw(0.2)) {
        log_.text += pick({"WARNING: step 3 was halved (fix.cpp:120)\n", "\n", "------\n"});
      }
    }
  }

  /// Appends text that makes the result doubtful, or shows that there is none.
  void append_trap(std::initializer_list<std::string_view> decoys,
                   std::initializer_list<std::string_view> failures) {
    if (draw(0.3)) {
      const bool is_failure = draw(0.5);
      const std::vector<double> expected = log_.expected;
      const Pair values = draw_values(true);
      log_.text +=
          fmt::format(fmt::runtime(pick(is_failure ? failures : decoys)), values[0], values[1]);
      log_.expected = is_failure ? std::vector<double>{} : expected;
      log_.is_documented = false;
      result_begin_ = log_.text.size() - 1;
      result_end_ = log_.text.size();
    }
  }

  void append_named_values() {
    const std::string_view format =
        pick({"mass = {0}\nstress = {1}\n", "stress: {1} MPa\nmass: {0} kg\n",
              " MASS (kg) ....... {0}\n STRESS (MPa) .... {1}\n", "mass={0},stress={1}\n",
              "step {2}: mass = {0}, stress = {1}\n", "Results:\n  mass: {0}\n  stress: {1}\n",
              " total mass    {0}\n peak stress   {1}\n", "step {2} mass {0} stress {1}\n"});
    const bool has_summary = draw(0.3);
    const bool is_qualified = has_summary && draw(0.5);
    append_rows([&](const Pair& values, nk::Index step) {
      const std::string_view summary =
          is_qualified ? "Final mass = {0}\nFinal stress = {1}\n" : "mass = {0}\nstress = {1}\n";
      return fmt::format(fmt::runtime(has_summary && step == iteration_count_ ? summary : format),
                         values[0], values[1], step);
    });
    log_.is_documented = !is_qualified || iteration_count_ == 0;
    append_trap({"Warning: stress 3 elements above yield\n", "stiffness/mass = {}\n",
                 "stress (limit) = {}\n", "limits: mass = {}, stress = {}\n", "max stress = {}\n",
                 "Limits:\n  mass: {}\n  stress: {}\n", "stress = {} (allowed)\n", "# mass = {}\n"},
                {"mass: N/A\nstress: N/A\n", "mass: diverged\n", "stress = ********\n",
                 "the mass is undefined\n", "mass =\n", "mass = 1,5\nstress = 2,5\n"});
  }

  void append_table() {
    using Layout = std::array<std::string_view, 2>;
    constexpr std::array layouts{
        Layout{"mass stress\n", "{0} {1}\n"},
        Layout{"stress(MPa) mass(kg)\n", "  {1}   {0}\n"},
        Layout{"Step Temp Stress Mass \n", "{2:8} 1.44 {1:>24} {0:>24} \n"},
        Layout{"# step\tmass [kg]\tstress [MPa]\n", "{2}\t{0}\t{1}\n"},
        Layout{"\"step\",\"note\",\"stress\",\"mass\"\n", "{2},,{1},{0}\n"},
        Layout{"| step | mass | stress |\n|---|---|---|\n", "| {2} | {0} | {1} |\n"},
        Layout{"step state mass stress\n - - kg MPa\n", "{2} running {0} {1}\n"},
        Layout{"case;stress;mass\n", "load case;{1};{0}\n"}};
    const Layout layout = layouts.at(random_.below(layouts.size()));
    const auto format_row = [&](const Pair& values, nk::Index step) {
      return fmt::format(fmt::runtime(layout[1]), values[0], values[1], step);
    };
    log_.text += layout[0];
    append_rows(format_row);
    if (draw(0.15)) {
      const std::vector<double> expected = log_.expected;
      const bool is_failure = draw(0.5);
      log_.text += is_failure
                       ? format_row({"********", std::string{pick({"NaN-NaN", "diverged"})}}, 9)
                       : "Timings\n" + format_row(draw_values(), 0);
      log_.expected = is_failure ? std::vector<double>{} : expected;
      log_.is_documented = false;
      result_begin_ = log_.text.size() - 1;
      result_end_ = log_.text.size();
    } else if (draw(0.3)) {
      log_.text += "Loop time of 0.5 on 1 procs for 250 steps\n\n99.1% CPU use with 1 MPI tasks\n";
    }
  }

  void append_json() {
    const std::string_view format = pick(
        {"{{\"mass\":{0},\"stress\":{1}}}\n", "{{\"step\": {2}, \"stress\": {1}, \"mass\": {0}}}\n",
         "{{\n  \"result\": {{\n    \"mass\": {0},\n    \"stress\": {1}\n  }}\n}}\n"});
    append_rows(
        [&](const Pair& values, nk::Index step) {
          return fmt::format(fmt::runtime(format), values[0], values[1], step);
        },
        true);
    append_trap({"{{\"limits\":{{\"mass\":{},\"stress\":{}}}}}\n",
                 "{{\n  \"limits\": {{\n    \"mass\": {},\n    \"stress\": {}\n  }}\n}}\n"},
                {"{{\"mass\":null,\"stress\":null}}\n", "{{\"mass\":[{},{}]}}\n"});
  }

  void append_positions() {
    const std::string_view format = pick({"{} {}\n", "{},{}\n", "[{}, {}]\n", "  {}\t{}\r\n"});
    append_rows([&](const Pair& values, nk::Index /*step*/) {
      return fmt::format(fmt::runtime(format), values[0], values[1]);
    });
    append_trap({"limits {} {}\n", "12 iterations\n"},
                {"1.5000E+00-2.5000E+00\n", "1.500********\n", "{} diverged\n", "1,5\n250,25\n"});
  }

  void decorate() {
    const bool has_colours = draw(0.2);
    const bool has_crlf = draw(0.2);
    std::string text;
    for (const char letter : log_.text) {
      text += letter != '\n' ? std::string{letter}
                             : fmt::format("{}{}\n{}", has_colours ? "\x1B[0m" : "",
                                           has_crlf ? "\r" : "", has_colours ? "\x1B[1;32m" : "");
    }
    log_.text = text;
  }

  nk::Random random_;
  Log log_;
  nk::Index iteration_count_ = 0;
  std::size_t result_begin_ = 0;
  std::size_t result_end_ = 0;
};

inline std::vector<double> read_log(std::string text,
                                    const std::vector<std::string>& anchors = {}) {
  const std::vector<std::string> names{"mass", "stress"};
  return nk::detail::output::LogReader{std::move(text), names, anchors}.read().values;
}

enum class Verdict : std::uint8_t { right, refused, wrongly_refused, wrong };

inline Verdict check_log(const Log& log) {
  try {
    return read_log(log.text) == log.expected ? Verdict::right : Verdict::wrong;
  } catch (const nk::detail::output::ReadError&) {
    return log.is_documented ? Verdict::wrongly_refused : Verdict::refused;
  }
}

}  // namespace solver_logs
