#pragma once

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/mpi_channel.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <vector>

namespace nashkit::detail {

/// Runs trials on the ranks above 0. Its destructor sends each the empty message that stops it.
class MpiExecutor final : public Executor {
 public:
  explicit MpiExecutor(const MpiChannel& channel) : channel_{&channel} {
    for (int rank = channel.size() - 1; rank > 0; --rank) {
      idle_ranks_.push_back(rank);
    }
  }
  ~MpiExecutor() override {
    for (const int rank : idle_ranks_) {
      channel_->send(rank, MpiChannel::Words{});
    }
  }

  [[nodiscard]] Index get_worker_count() const override { return channel_->size() - 1; }

  void start(const Trial& trial) override {
    channel_->send(idle_ranks_.back(),
                   MpiChannel::Words{static_cast<std::uint64_t>(trial.id), trial.seed},
                   trial.point);
    idle_ranks_.pop_back();
  }

  [[nodiscard]] bool has_outcome() override { return channel_->find_sender().has_value(); }

  [[nodiscard]] TrialOutcome collect() override {
    const int rank = idle_ranks_.emplace_back(channel_->wait_for_sender());
    const auto words = channel_->receive<MpiChannel::Words>(rank);
    return {.id = static_cast<Index>(words[0]),
            .event = static_cast<TrialEvent>(words[1]),
            .measurement = {.outputs = channel_->receive<Vector>(rank),
                            .variances = channel_->receive<Vector>(rank)},
            .note = channel_->receive<std::string>(rank),
            .cause = static_cast<FailureCause>(words[2])};
  }

  /// The loop of a rank above 0: it runs trials until it receives an empty message.
  static void run_worker(const MpiChannel& channel, const TrialRunner& run_trial) {
    while (true) {
      const auto words = channel.receive<MpiChannel::Words>(channel.wait_for_sender());
      if (words.empty()) {
        return;
      }
      const TrialOutcome outcome = run_trial({.id = static_cast<Index>(words[0]),
                                              .point = channel.receive<Vector>(0),
                                              .seed = words[1]});
      channel.send(0,
                   MpiChannel::Words{words[0], static_cast<std::uint64_t>(outcome.event),
                                     static_cast<std::uint64_t>(outcome.cause)},
                   outcome.measurement.outputs, outcome.measurement.variances, outcome.note);
    }
  }

 private:
  const MpiChannel* channel_;
  std::vector<int> idle_ranks_;
};

}  // namespace nashkit::detail
