// An electricity market. Each consumer spreads its need over four periods and pays a price that
// rises with the total load, which the network limits. It sees nothing but its own bill.

#include <fstream>
#include <nashkit/learn.hpp>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

constexpr nk::Index periods = 4;

struct ConsumerCosts {
  nk::Matrix discomfort;  ///< A row for each period and a column for each consumer.
  nk::Matrix tariff;

  void operator()(nk::VectorView profile, nk::VectorRef costs) const {
    const auto use = nk::Matrix::Map(profile.data(), periods, costs.size());
    const Eigen::Vector4d price = 2 * use.rowwise().mean();
    for (nk::Index i = 0; i < costs.size(); ++i) {
      costs[i] = use.col(i).dot(discomfort.col(i).cwiseProduct(use.col(i)) + tariff.col(i) + price);
    }
  }
};

nk::Game<nk::Budget, ConsumerCosts> make_market(nk::Index consumers) {
  const nk::Vector base_price{{1, 4, 6, 2}};
  ConsumerCosts costs{nk::Matrix(periods, consumers), nk::Matrix(periods, consumers)};
  std::vector<nk::Budget> sets;
  double demand = 0;
  for (nk::Index i = 0; i < consumers; ++i) {
    sets.emplace_back(nk::Vector::Zero(periods), nk::Vector::Constant(periods, 3), 4 + i % 3);
    demand += sets.back().total();
    for (nk::Index k = 0; k < periods; ++k) {
      costs.discomfort(k, i) = 1 + 0.5 * std::sin(1 + i + 2 * k);
      costs.tariff(k, i) = base_price[k] + std::cos(2 + 3 * i + k);
    }
  }
  const nk::Matrix load = nk::Matrix::Identity(periods, periods).replicate(1, consumers);
  return nk::Game{sets, costs}.subject_to(load, nk::Vector::Constant(periods, 0.29 * demand));
}

void compare(nk::Index rounds, std::uint64_t seed) {
  std::ofstream trace{"cournot.csv"};
  trace.exceptions(std::ios::failbit | std::ios::badbit);
  trace << "consumers,default,round,error\n";
  fmt::print("consumers  method          rounds  relative error  capacity prices\n");
  for (const nk::Index consumers : {3, 10, 30}) {
    const auto game = make_market(consumers);
    const nk::Vector solution = nk::solve(game).profile;
    const auto error = [&](const nk::Outcome& outcome) {
      return (outcome.profile - solution).norm() / solution.norm();
    };
    const auto tracer = [&](int is_default) {
      return [&, is_default, next = nk::Index{1}](const nk::Progress& now) mutable {
        if (now.round >= next || now.status != nk::Status::running) {
          trace << fmt::format("{},{},{},{}\n", consumers, is_default, now.round,
                               error(now.result()));
          next = now.round + 1 + now.round / 20;
        }
      };
    };
    const nk::LearnOptions options{.rounds = rounds, .seed = seed};
    const nk::OnePoint published{.step = {0.1, 0.76}, .probe = {10, 0.25}};
    for (const nk::Outcome& outcome :
         {nk::learn(game, published, options, tracer(0)), nk::learn(game, options, tracer(1))}) {
      fmt::print("{:9}  {:<12} {:9} {:15.1e}  {}\n", consumers, outcome.method, outcome.rounds,
                 error(outcome), nk::to_string(outcome.multipliers));
    }
  }
  trace.close();
  support::plot("cournot", 760, 440, R"(set logscale xy
set format xy '%g'
set xrange [10:*]
set xlabel 'rounds'
set ylabel 'relative error'
set key bottom left Left reverse
plot for [default=0:1] for [k=1:3] 'cournot.csv' \
  using 'round':(column('consumers') == word('3 10 30', k) + 0 && column('default') == default ? column('error') : NaN) \
  with lines linetype k linewidth 2 dashtype 2 - default \
  title word('OnePoint default', default + 1).', '.word('3 10 30', k).' consumers')");
}

}  // namespace

int main(int argc, char** argv) {
  nk::Index rounds = 100'000;
  std::uint64_t seed = 1;
  std::string output = "output";
  return support::run(argc, argv, "One-point play and the default in an electricity market.",
                      {{"--rounds", &rounds, "The most joint plays for each method"},
                       {"--seed", &seed, "Seed of the probes"},
                       {"--output", &output, "Directory for the trace and the picture"}},
                      [&] {
                        support::enter_directory(output);
                        compare(rounds, seed);
                      });
}
