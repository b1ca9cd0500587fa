#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <nashkit/detail/core/subprocess.hpp>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

/// What MPI launchers and Slurm put into a process's environment and standard error.
namespace nashkit::detail::launcher {

/// This process's environment for a solver that runs in `directory`. It lacks the variables by
/// which a rank finds its job, or an MPI solver would join the search's job. The user's settings
/// and the Slurm allocation remain.
inline std::vector<std::string> make_solver_environment(const std::string& directory) {
  constexpr std::array rank_markers{"PMIX_RANK", "PMI_RANK", "PMI_ID", "OMPI_COMM_WORLD_RANK",
                                    "SLURM_STEP_ID"};
  static constexpr std::array<std::string_view, 32> rank_prefixes{"PMI_",
                                                                  "PMIX_",
                                                                  "PRTE_LAUNCHED=",
                                                                  "HYDI_",
                                                                  "MPI_LOCAL",
                                                                  "OMPI_APP_CTX",
                                                                  "OMPI_ARGV=",
                                                                  "OMPI_COMMAND=",
                                                                  "OMPI_COMM_WORLD_",
                                                                  "OMPI_FILE_LOCATION=",
                                                                  "OMPI_FIRST_RANKS=",
                                                                  "OMPI_NUM_APP_CTX=",
                                                                  "OMPI_UNIVERSE_SIZE=",
                                                                  "OMPI_WORLD_",
                                                                  "OMPI_MCA_ess",
                                                                  "OMPI_MCA_initial_wdir=",
                                                                  "OMPI_MCA_num_procs=",
                                                                  "OMPI_MCA_orte_",
                                                                  "OMPI_MCA_pmix=",
                                                                  "OMPI_MCA_shmem_RUNTIME",
                                                                  "SLURM_CPU_BIND",
                                                                  "SLURM_GTIDS=",
                                                                  "SLURM_LOCALID=",
                                                                  "SLURM_MEM_BIND",
                                                                  "SLURM_NODEID=",
                                                                  "SLURM_PMI",
                                                                  "SLURM_PROCID=",
                                                                  "SLURM_SRUN_COMM_",
                                                                  "SLURM_STEP_",
                                                                  "SLURM_STEPID=",
                                                                  "SLURM_TASK_PID=",
                                                                  "SLURM_LAUNCH_NODE"};
  const bool is_rank = std::ranges::any_of(
      rank_markers, [](const char* name) { return std::getenv(name) != nullptr; });
  std::vector<std::string> environment = list_environment();
  std::erase_if(environment, [is_rank](std::string_view entry) {
    return entry.starts_with("PWD=") ||
           (is_rank && std::ranges::any_of(rank_prefixes, [entry](std::string_view prefix) {
              return entry.starts_with(prefix);
            }));
  });
  environment.push_back("PWD=" + directory);
  return environment;
}

/// Why Slurm ended a program. Its exit statuses do not tell: a failed exec gives `errno`, a refused
/// job 1, and a solver that handles SIGTERM may give 0.
enum class SlurmEvent : std::uint8_t {
  none,
  exec_failure,
  time_limit,    ///< Of a job that was submitted for this trial.
  interruption,  ///< Preemption, a lost node, a cancellation, or no resources.
};

struct SlurmMessage {
  SlurmEvent event = SlurmEvent::none;
  std::string_view line{};
};

inline SlurmMessage find_slurm_message(std::string_view standard_error, bool is_success) {
  SlurmMessage message;
  for (const auto range : standard_error | std::views::split('\n')) {
    const std::string_view line{range};
    if ((line.contains("*** JOB ") || line.contains("*** STEP ")) &&
        line.contains(" CANCELLED AT ")) {
      // Inside an allocation, the limit may be that of the search's own job.
      const bool is_own_limit =
          line.contains("DUE TO TIME LIMIT") && std::getenv("SLURM_JOB_ID") == nullptr;
      return {.event = is_own_limit ? SlurmEvent::time_limit : SlurmEvent::interruption,
              .line = line};
    }
    if (!is_success && line.contains("error: execve(): ")) {
      return {.event = SlurmEvent::exec_failure, .line = line.substr(line.find("execve"))};
    }
    constexpr std::array refusals{
        "error: Unable to allocate resources", "error: Unable to create step",
        "error: Unable to confirm allocation", "error: Node failure",
        "error: Application launch failed",    "has been revoked"};
    if (!is_success && line.starts_with("srun: ") &&
        std::ranges::any_of(refusals, [line](const char* text) { return line.contains(text); })) {
      message = {.event = SlurmEvent::interruption, .line = line};
    }
  }
  return message;
}

}  // namespace nashkit::detail::launcher
