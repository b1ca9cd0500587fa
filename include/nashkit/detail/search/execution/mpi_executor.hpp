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

/// Rank 0's view of the other ranks. It dismisses them when it ends, also by an exception.
class MpiExecutor final : public Executor {
 public:
  explicit MpiExecutor(const MpiChannel& channel) : channel_{&channel} {
    for (int rank = channel.size() - 1; rank > 0; --rank) {
      idle_.push_back(rank);
    }
  }
  ~MpiExecutor() override {
    for (const int rank : idle_) {
      channel_->send(rank, MpiChannel::Words{});
    }
  }

  [[nodiscard]] Index size() const override { return channel_->size() - 1; }

  void start(const Trial& trial) override {
    channel_->send(idle_.back(),
                   MpiChannel::Words{static_cast<std::uint64_t>(trial.id), trial.seed},
                   trial.point);
    idle_.pop_back();
  }

  [[nodiscard]] bool ready() override { return channel_->sender().has_value(); }

  [[nodiscard]] TrialOutcome collect() override {
    const int rank = idle_.emplace_back(channel_->await_sender());
    const auto words = channel_->receive<MpiChannel::Words>(rank);
    return {.id = static_cast<Index>(words[0]),
            .event = static_cast<TrialEvent>(words[1]),
            .measurement = {.outputs = channel_->receive<Vector>(rank),
                            .variances = channel_->receive<Vector>(rank)},
            .reason = channel_->receive<std::string>(rank),
            .is_setup_error = words[2] != 0};
  }

  /// The other side: runs rank 0's trials until an empty message dismisses this rank.
  static void serve(const MpiChannel& channel, const TrialRunner& evaluate) {
    while (true) {
      const auto words = channel.receive<MpiChannel::Words>(channel.await_sender());
      if (words.empty()) {
        return;
      }
      const TrialOutcome outcome = evaluate({.id = static_cast<Index>(words[0]),
                                             .point = channel.receive<Vector>(0),
                                             .seed = words[1]});
      channel.send(0,
                   MpiChannel::Words{words[0], static_cast<std::uint64_t>(outcome.event),
                                     static_cast<std::uint64_t>(outcome.is_setup_error)},
                   outcome.measurement.outputs, outcome.measurement.variances, outcome.reason);
    }
  }

 private:
  const MpiChannel* channel_;
  std::vector<int> idle_;
};

}  // namespace nashkit::detail
