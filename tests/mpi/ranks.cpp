// Runs under mpirun with three ranks.

#include <cstdio>
#include <exception>
#include <nashkit/mpi.hpp>
#include <stdexcept>
#include <string>

#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {

void expect(bool condition, const char* description) {
  if (!condition) {
    throw std::logic_error{description};
  }
}

nk::Box square() { return {{0.0, 0.0}, {1.0, 1.0}}; }

/// On the diagonal between the two centres, KS is the midpoint.
nk::Vector evaluate_bowls(nk::VectorView x) {
  return nk::Vector{{(x.array() - 0.2).square().sum(), (x.array() - 0.8).square().sum()}};
}

void check_distributed_search(int rank) {
  const TemporaryJournal file;
  int calls = 0;
  const auto simulator = [&](nk::VectorView x, std::uint64_t seed) {
    if (++calls == 1 && rank == 2) {
      throw std::runtime_error{"rank 2 stumbled"};
    }
    return nk::Measurement{.outputs = evaluate_bowls(x),
                           .variances = nk::Vector::Constant(2, 1e-20 * static_cast<double>(seed))};
  };
  const auto result = nk::mpi::search(MPI_COMM_WORLD, simulator, square(), nk::KalaiSmorodinsky{},
                                      {.evaluations = 25, .journal = file.path()});
  int total = 0;
  MPI_Allreduce(&calls, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  expect(total == 25, "the budget is spent exactly");
  expect((calls > 0) == (rank > 0), "every rank but 0 simulates");
  expect(result.has_value() == (rank == 0), "rank 0 alone has the result");
  expect(std::filesystem::exists(file.path()) == (rank == 0), "rank 0 alone keeps the journal");
  if (!result) {
    return;
  }
  expect(result->failures == 1 && result->last_failure == "rank 2 stumbled",
         "a failure's reason arrives");
  expect((result->point.array() - 0.5).abs().maxCoeff() < 0.1, "the answer is right");
  for (const nk::JournalEntry& entry : nk::read_journal(file.path())) {
    expect(entry.event != nk::TrialEvent::done ||
               (entry.outputs == evaluate_bowls(entry.point) &&
                entry.noise[0] == 1e-20 * static_cast<double>(entry.seed)),
           "points, seeds and outputs travel together, bit for bit");
  }
}

void check_error_stops_workers(int rank) {
  for (const nk::Index evaluations : {-1, 20}) {  // before the first trial, and with trials running
    bool threw = false;
    try {
      nk::mpi::search(MPI_COMM_WORLD, evaluate_bowls, square(), nk::KalaiSmorodinsky{},
                      {.evaluations = evaluations},
                      [](const nk::Search&) { throw std::runtime_error{"enough"}; });
    } catch (const std::exception&) {
      threw = true;
    }
    expect(threw == (rank == 0), "rank 0 alone gets the exception");
  }
}

void check_single_rank() {
  const auto result = nk::mpi::search(MPI_COMM_SELF, evaluate_bowls, square(),
                                      nk::KalaiSmorodinsky{}, {.evaluations = 7});
  expect(result && result->evaluations == 7, "a lone rank finishes");
}

void check_command_on_workers(int rank) {
  const TemporaryJournal file;
  const nk::Command command{.arguments = {"echo", "{x2}", "-{x1}"},
                            .output_directory = file.path()};
  const auto result = nk::mpi::search(MPI_COMM_WORLD, command, square(), nk::KalaiSmorodinsky{},
                                      {.evaluations = 4});
  expect(rank > 0 || (result && result->evaluated_outputs.rows() == 4 &&
                      result->evaluated_outputs(0, 1) == -result->evaluated_points(0, 0)),
         "a command runs on the workers");
}

/// Whether the call throws an exception that names `cause`.
bool is_refused(MPI_Comm communicator, const nk::SearchOptions& options, const char* cause) {
  try {
    nk::mpi::search(communicator, evaluate_bowls, square(), nk::KalaiSmorodinsky{}, options);
  } catch (const nk::InvalidArgument& error) {
    return std::string{error.what()}.contains(cause);
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    check_distributed_search(rank);
    check_error_stops_workers(rank);
    check_single_rank();
    check_command_on_workers(rank);
    expect(is_refused(MPI_COMM_NULL, {}, "MPI_COMM_NULL"), "a null communicator is refused");
    expect(is_refused(MPI_COMM_SELF, {.threads = 2}, "MPI_THREAD_FUNNELED"),
           "the thread level is checked");
  } catch (const std::exception& error) {
    fmt::print(stderr, "rank {} failed: {}\n", rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return is_refused(MPI_COMM_WORLD, {}, "MPI_Finalize") ? 0 : 1;
}
