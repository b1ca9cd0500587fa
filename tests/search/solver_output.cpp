#include <algorithm>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "tests/support/short_form.hpp"
#include "tests/support/solver_logs.hpp"

namespace {
namespace solver_output_test {

namespace output = nashkit::detail::output;
using solver_logs::read_log;
using Values = std::vector<double>;

TEST_CASE("Outputs are read as solvers print them") {
  for (const char* text :
       {"1.25D+03 -2", "solving\r\n+1250\r\n-0.2E1\r\ndone in 3 s\r\n", "1 1\n5 7\n0.125+004,-2.\n",
        "max stress = 9\nstress: -2 MPa\nmass = 7\nmass = 1250 kg\n",
        R"({"stress": -2, "mass": 1.25e3})", " TOTAL MASS (KG) 1250\n STRESS -2\n",
        "step,stress,mass\n1,0,0\n2,-2,1250\n", "mass=1250,stress=-2",
        "mass (kg) stress\n1 1\n\n1250 -2 converged\n",
        "mass stress\n1 1\nmass .... 1250\nstress .... -2",
        "mass: 9\nstress: 900\n\x1B[32mmass: 1250\x1B[0m\n\x1B[32mstress\x1B[0m: -2\n",
        "it mass stress\n1 9 900\nWARNING: 2 bad cells\n2 1250 -2\n",
        "stress(MPa) mass(kg)\n-2 1250\n",
        "it mass stress change\n0 9 900 -\nWARNING: mass and stress jump\n1 1250 -2 0.1\n",
        "case mass stress\nfirst 9 900\nsecond 1250 -2\n",
        "mass = 1250 +/- 3\nstress = -2\nwrote stress.vtk\n",
        "mass = 9, stress = 900\rmass = 1250, stress = -2\n",
        "mass = 1250\nstress = -2\nmass_flow = 3\n"}) {
    CAPTURE(text);
    CHECK(read_log(text) == Values{1250, -2});
  }
  const std::vector<std::string> none;
  CHECK(output::LogReader{"note\n1\n2\n3\n", none, none}.read().values == Values{1, 2, 3});
  const std::vector<std::string> nested{"stress", "max stress", "T", "t"};
  CHECK(
      output::LogReader{"stress = 1\nmax stress = 2\nT = 3\nt = 4\n", nested, none}.read().values ==
      Values{1, 2, 3, 4});
}

TEST_CASE("A log whose last mention has no number is refused") {
  for (const char* text :
       {"", "1 2 3", "1,5 2,5", "mass = 1,5\nstress = 2", "mass = 1\nstress = 2\nmass = *****",
        "1 2\n1 ****", "mass = 1kg stress = 2", "mass = 1 250\nstress = 2",
        "it mass stress\n1 9 9\n2 0.1D+01-0.2D+01", "mass: 9\nstress: 900\nmass: N/A\n",
        "mass: 9\nstress: 900\nmass: diverged\n", "9 8\n1.5000E+00-2.5000E+00\n",
        "9 8\n1.500********\n", "1.5 mass 250 stress 7 iterations\n",
        "mass = 1.5 E+03\nstress = 2\n", "mass = 9\nstress = 900\nmass = 1.5\nstress = 25",
        "mass = 1.5\nWarning: stress 3 elements\n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read_log(text), output::ReadError);
  }
  CHECK_THROWS_WITH(read_log("it mass stress\n1 9 900\n2 1.5\n"), ContainsSubstring("\"2 1.5\""));
}

TEST_CASE("A log with two readings is ambiguous") {
  const std::string results = "mass = 1.5\nstress = 250\n";
  for (const std::string& text : std::vector<std::string>{
           results + "Final mass = 2\nFinal stress = 3\n",
           results + "Warning: stress 3 elements above yield\n", results + "stiffness/mass = 77\n",
           results + "stress (limit) = 355\n", results + "max stress = 9\n", results + "mass = 2\n",
           "bar mass = 1\nweld mass = 2\nstress = 2", "mass(1) = 1\nmass(2) = 2\nstress = 2\n",
           R"({"mass":1.5,"stress":250,"limits":{"mass":10,"stress":355}})",
           "stress_MPa,mass_kg\n250,1.5\n", "9 8\n1.5 2.5 converged\n", "1,5\n250,25\n",
           "[1] 1.5\n[1] 250\n", "it mass stress\n1 1.5 250\nmean 5 500\n",
           "it mass stress\n1 1.5 250\nTimings\n1 0.2 0.3\n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read_log(text), output::AmbiguityError);
  }
}

TEST_CASE("A title, a unit or a remark after the unit distinguishes a limit from a result") {
  const std::string results = "RESULTS\n  mass = 1.5 kg\n  stress = 250 MPa\n";
  for (const char* limits : {"\nLIMITS\n  mass = 10 kg\n  stress = 355 MPa\n",
                             "Limits\n------\n  mass = 10 kg\n  stress = 355 MPa\n",
                             "  mass = 10 kg (allowable)\n  stress = 355 MPa (allowable)\n",
                             "mass = 15 %\nstress = 70 %\n"}) {
    CAPTURE(limits);
    CHECK_THROWS_AS(read_log(results + limits), output::AmbiguityError);
  }
  CHECK(read_log("RESULTS\n  mass = 9 kg\n  stress = 900 MPa\n" + results) == Values{1.5, 250});
}

TEST_CASE("A heading distinguishes a limit from a result without indentation") {
  for (const char* text :
       {"mass = 1.5\nstress = 250\n\nLIMITS\nmass = 10\nstress = 355\n",
        "Final mass = 1.5\nFinal stress = 250\n== Limits ==\nmass = 10\nstress = 355\n",
        "RESULTS\nmass stress\n1.5 250\nLIMITS\nmass stress\n10 355\n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read_log(text), output::AmbiguityError);
  }
  CHECK(read_log("Solving\nstep 1: mass = 9, stress = 900\nmass = 1.5\nstress = 250\n") ==
        Values{1.5, 250});
}

TEST_CASE("Values before an error message are refused") {
  const std::string values = "mass = 1.5\nstress = 250\n";
  for (const char* message : {"ERROR: matrix is singular", " *ERROR in e_c3d: nonpositive jacobian",
                              "Fatal error", "Error:", "solver: error: no mesh",
                              "ValueError: no mesh", "ERROR: 3 elements are inverted"}) {
    CAPTURE(message);
    CHECK_THROWS_WITH(read_log(values + message + '\n'), ContainsSubstring("error message"));
    CHECK_THROWS_AS(read_log(values + message + '\n', {"mass =", "stress ="}), output::ReadError);
    CHECK_THROWS_AS(read_log(std::string{"1.5 250\n"} + message + '\n'), output::ReadError);
    CHECK(read_log(message + ('\n' + values)) == Values{1.5, 250});
  }
  CHECK(read_log(values + "Error norms:\nERROR NORM = 1e-6\nrelative error: 0.1 %\nerror 1e-3\n"
                          "Errors: 0\nNo error was found\n") == Values{1.5, 250});
}

TEST_CASE("An anchor that occurs with different qualifiers is ambiguous") {
  for (const char* text :
       {R"({"results":{"mass":1.5,"stress":250},"limits":{"mass":10,"stress":355}})",
        "mass = 1.5\nstress = 250\nLIMITS\nstress = 355\n",
        "mass = 1.5\nstress = 250\nmax stress = 355\n",
        "mass = 1.5\nstress = 250 MPa\nstress = 70 %\n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read_log(text, {"mass", "stress"}), output::AmbiguityError);
  }
  CHECK(read_log("step 1 mass 9 stress 900\nstep 2 mass 1.5 stress 250\n", {"mass", "stress"}) ==
        Values{1.5, 250});
}

TEST_CASE("A name that is followed by two numbers needs an anchor") {
  for (const char* text :
       {"mass = 1.5\nstress: 12 (node), 250 MPa\n", "mass = 1.5\nstress: 12 (node) 250\n",
        "mass = 1.5\nstress: 12 node, 250\n", "mass = 1.5\nstress: 12; 250\n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read_log(text), output::ReadError);
  }
  CHECK(read_log("mass = 1.5\nstress: 12 (node), 250 MPa\n", {"", "(node),"}) == Values{1.5, 250});
}

TEST_CASE("Anchors are not the remedy for a log that they cannot read") {
  const auto get_remedy = [](const char* text, const std::vector<std::string>& anchors) {
    try {
      read_log(text, anchors);
    } catch (const output::ReadError& error) {
      return error.get_remedy();
    }
    return output::Remedy::none;
  };
  for (const char* text :
       {"mass = 1,5\nstress = 2\n", "mass = 1 234.5\nstress = 2\n",
        "mass = 1.5 x 10^-3\nstress = 2\n", "1.5 mass 250 stress 12 iterations\n"}) {
    CAPTURE(text);
    CHECK(get_remedy(text, {}) == output::Remedy::conversion);
    CHECK(get_remedy(text, {"mass", "stress"}) == output::Remedy::conversion);
  }
  CHECK(get_remedy("it mass stress\n1 1.5 250\nmean 7.5 8.5\n", {}) == output::Remedy::conversion);
  CHECK(get_remedy("mass = 9\nstress = 2\nFinal mass = 1.5\n", {}) == output::Remedy::anchors);
}

TEST_CASE("A MATLAB scale factor after an anchor is refused") {
  CHECK_THROWS_WITH(read_log("m =\n\n   1.0e-03 *\n\n   1.5000\ns = 2\n", {"m =", "s ="}),
                    ContainsSubstring("\"1.0e-03 *\""));
}

TEST_CASE("An anchor selects the number that follows its last occurrence") {
  const Values expected{1.5, 250};
  CHECK(read_log("Final mass = 9\nFinal mass = 1.5\nmass = 3\nstress = 250\n",
                 {"Final mass =", ""}) == expected);
  CHECK(read_log("mass: 1.5\nstress: 250\nmax stress: 3\nbio mass: 4\n", {"\nmass", "\nstress:"}) ==
        expected);
  CHECK(read_log("s = 1.5\nmax s = 250\nsteps = 3\n", {"s =", "max s ="}) == expected);
  CHECK(read_log("weight\r\n\r\n  1.5 7.0\r\nload 250 0.1\r\n", {"weight", "load"}) == expected);
  for (const char* text :
       {"m = 1\nm = none\ns = 2\n", "m =\n3 iterations\ns = 2\n", "m = 1,5\ns = 2\n", "1 2\n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read_log(text, {"m =", "s ="}), output::ReadError);
  }
}

TEST_CASE("No generated log gives a wrong value, and each of a documented form is read") {
  for (int seed = 0; seed < short_form::select_size(3000, 300); ++seed) {
    const solver_logs::Log log =
        solver_logs::Generator{static_cast<std::uint64_t>(seed)}.generate();
    CAPTURE(log.text);
    REQUIRE(solver_logs::check_log(log) <= solver_logs::Verdict::refused);
  }
}

}  // namespace solver_output_test
}  // namespace
