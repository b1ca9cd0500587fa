#pragma once

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace nashkit {

/// A journal or an import cannot be opened, read or written. The file is left as it was.
class JournalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The kind of a journal entry.
enum class TrialEvent : std::uint8_t {
  asked,   ///< The trial was issued, or started again.
  done,    ///< Its outputs were recorded.
  failed,  ///< The simulator could not run it.
  retry,   ///< It is to be run again.
};

/// One line of a journal.
struct JournalEntry {
  TrialEvent event = TrialEvent::asked;  ///< What happened to the trial.
  Index id = 0;                          ///< `Trial::id`, the same in all entries of one trial.
  std::uint64_t seed = 0;                ///< `Trial::seed`.
  Vector point{};                        ///< `Trial::point`.
  Vector outputs{};                      ///< As the simulator gave them; NaN if one is missing.
  Vector noise{};                        ///< The outputs' variances, if they were given.
  std::string note{};                    ///< Why the trial failed.
  /// Which start of the trial an `asked` entry begins or a `retry` entry ends, counted from 1. It
  /// is 0 for the first `asked`, and for a `retry` of a trial that had failed.
  Index start = 0;
  /// From `read_journal`, if a variable's cell is not a number: the text of each such cell, whose
  /// coordinate in `point` is NaN.
  std::vector<std::string> labels{};
};

}  // namespace nashkit
