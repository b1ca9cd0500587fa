#pragma once

#include <algorithm>
#include <istream>
#include <nashkit/core/types.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace evaluations {

/// GPGame's answers, as `peers::record_gpgame` writes them.
class RecordedPeer {
 public:
  using Index = nashkit::Index;

  explicit RecordedPeer(std::istream& csv) {
    for (std::string line; std::getline(csv, line);) {
      std::ranges::replace(line, ',', ' ');
      std::istringstream cells{line};
      if (Answer answer; cells >> answer.problem >> answer.solution >> answer.noise >>
                         answer.seed >> answer.evaluations >> answer.row) {
        answers_.push_back(answer);
      }
    }
  }

  /// Each seed's answer after so many evaluations: a row of the design, or -1.
  [[nodiscard]] std::vector<Index> rows(const std::string& problem, const std::string& solution,
                                        bool noisy, Index evaluations) const {
    std::vector<Index> found;
    for (const Answer& answer : answers_) {
      if (answer.problem == problem && answer.solution == solution && (answer.noise > 0) == noisy &&
          answer.evaluations == evaluations) {
        found.push_back(answer.row);
      }
    }
    return found;
  }

 private:
  struct Answer {
    std::string problem;
    std::string solution;
    double noise = 0;
    Index seed = 0;
    Index evaluations = 0;
    Index row = 0;
  };

  std::vector<Answer> answers_;
};

}  // namespace evaluations
