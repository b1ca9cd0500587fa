#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>
#include <thread>
#include <vector>

namespace nashkit::detail {

/// A private copy of a communicator, which separates the search's messages from the simulator's.
/// MPI keeps the messages between two ranks in order, so each trial or outcome goes as a few plain
/// arrays.
class MpiChannel {
 public:
  explicit MpiChannel(MPI_Comm parent) {
    int is_initialized = 0;
    MPI_Initialized(&is_initialized);
    require(is_initialized != 0,
            "MPI is not initialised; call MPI_Init before nashkit::mpi::search");
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    require(is_finalized == 0, "MPI is finalised; call nashkit::mpi::search before MPI_Finalize");
    require(parent != MPI_COMM_NULL,
            "communicator is MPI_COMM_NULL; only the ranks of a communicator may call "
            "nashkit::mpi::search");
    int is_intercommunicator = 0;
    MPI_Comm_test_inter(parent, &is_intercommunicator);
    require(is_intercommunicator == 0,
            "communicator is an intercommunicator; merge it with MPI_Intercomm_merge");
    MPI_Comm_dup(parent, &communicator_);
    // No return code is read below. After a failure of MPI, the journal is the way to recover.
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  MpiChannel(const MpiChannel&) = delete;
  MpiChannel& operator=(const MpiChannel&) = delete;
  ~MpiChannel() { MPI_Comm_free(&communicator_); }

  /// Throws `InvalidArgument` unless MPI allows this process `thread_count` threads, and this one
  /// to call it.
  static void check_thread_level(Index thread_count) {
    int level = MPI_THREAD_SINGLE;
    int is_main = 0;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    require(thread_count <= 1 || level >= MPI_THREAD_FUNNELED,
            "the search uses {} threads, but MPI allows one; start it by MPI_Init_thread with "
            "MPI_THREAD_FUNNELED",
            thread_count);
    require(is_main != 0 || level >= MPI_THREAD_SERIALIZED,
            "nashkit::mpi::search was not called on MPI's main thread, which needs "
            "MPI_THREAD_SERIALIZED");
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// The rank of the sender of a pending message, if there is one.
  [[nodiscard]] std::optional<int> find_sender() const {
    int has_message = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator_, &has_message, &status);
    return has_message != 0 ? std::optional{status.MPI_SOURCE} : std::nullopt;
  }

  /// Sleeps between polls, because a blocking receive spins on a core that a simulation could use.
  [[nodiscard]] int wait_for_sender() const {
    while (true) {
      if (const std::optional<int> found = find_sender()) {
        return *found;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }

  template <class... Arrays>
  void send(int destination, const Arrays&... arrays) const {
    (MPI_Send(arrays.data(), static_cast<int>(arrays.size()), get_datatype(arrays.data()),
              destination, 0, communicator_),
     ...);
  }

  template <class Array>
  [[nodiscard]] Array receive(int source) const {
    Array array;
    MPI_Status status;
    int count = 0;
    MPI_Probe(source, 0, communicator_, &status);
    MPI_Get_count(&status, get_datatype(array.data()), &count);
    array.resize(count);
    MPI_Recv(array.data(), count, get_datatype(array.data()), source, 0, communicator_,
             MPI_STATUS_IGNORE);
    return array;
  }

  using Words = std::vector<std::uint64_t>;

 private:
  static MPI_Datatype get_datatype(const double* /*data*/) { return MPI_DOUBLE; }
  static MPI_Datatype get_datatype(const char* /*data*/) { return MPI_CHAR; }
  static MPI_Datatype get_datatype(const std::uint64_t* /*data*/) { return MPI_UINT64_T; }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace nashkit::detail
