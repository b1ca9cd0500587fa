#pragma once

#include <fcntl.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/digest.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/search/execution/measurement.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace nashkit::detail {

/// A file beside the journal that holds each result from the moment that the simulator returns
/// until it is in the journal. Choosing a point may delay that by seconds, and a full disk prevent
/// it. It also records a Ctrl-C or SIGTERM, so that the running trials do not count as crashes.
///
/// It consists of 64-bit words: the interruption flag, and then a slot for each result with a
/// digest of its other words, its id, its seed, three sizes, and its point, outputs and variances.
/// Its space is reserved in advance. Later writes are not synchronised to disk, and one that fails
/// is ignored, because the journal is the durable record.
class RecoveryFile {
 public:
  struct Contents {
    bool was_interrupted = false;
    std::vector<JournalEntry> results{};
  };

  static std::string get_path(const std::string& journal_path) {
    return journal_path + ".recovery";
  }

  static Contents read(const std::string& path) {
    const std::string bytes = File<JournalError>{"recovery file", path, O_RDONLY}.read();
    std::vector<double> words(bytes.size() / word_size);
    std::copy_n(bytes.data(), words.size() * word_size, reinterpret_cast<char*>(words.data()));
    Contents contents{.was_interrupted = !words.empty() && words[0] != 0};
    for (std::size_t first = 1; first + header_size <= words.size();) {
      const auto head = [&](std::size_t k) {
        return std::bit_cast<std::uint64_t>(words[first + k]);
      };
      const std::size_t size = header_size + head(3) + head(4) + head(5);
      if (std::max({head(3), head(4), head(5)}) > words.size() || first + size > words.size() ||
          head(0) != compute_digest(view_bytes(&words[first + 1], size - 1))) {
        ++first;
        continue;
      }
      JournalEntry& entry =
          contents.results.emplace_back(TrialEvent::done, static_cast<Index>(head(1)), head(2));
      const double* values = &words[first] + header_size;
      for (std::size_t k = 3; Vector* field : {&entry.point, &entry.outputs, &entry.noise}) {
        *field = to_vector(values, static_cast<Index>(head(k++)));
        values += field->size();
      }
      first += size;
    }
    return contents;
  }

  /// Throws `JournalError` if the disk has no room for a result of each worker.
  RecoveryFile(const std::string& path, Index worker_count, Index dimension, bool records_sigterm)
      : file_{"recovery file", path, O_RDWR | O_CREAT | O_TRUNC} {
    try {
      const std::size_t max_slot_size = header_size + dimension + 2 * max_outputs;
      file_.append(std::string((1 + worker_count * max_slot_size) * word_size, '\0'));
    } catch (const JournalError&) {
      ::unlink(path.c_str());
      throw;
    }
    if (int none = -1; interrupt_descriptor.compare_exchange_strong(none, file_.get_descriptor())) {
      replace_handler(SIGINT, SIG_DFL, record_interrupt);
      if (records_sigterm) {
        replace_handler(SIGTERM, SIG_DFL, record_interrupt);
      }
    }
  }

  RecoveryFile(const RecoveryFile&) = delete;
  RecoveryFile& operator=(const RecoveryFile&) = delete;

  ~RecoveryFile() {
    if (interrupt_descriptor == file_.get_descriptor()) {
      replace_handler(SIGINT, record_interrupt, SIG_DFL);
      replace_handler(SIGTERM, record_interrupt, SIG_DFL);
      interrupt_descriptor = -1;
    }
    if (std::ranges::count(slot_ids_, free_slot) == std::ssize(slot_ids_)) {
      ::unlink(file_.path().c_str());
    }
  }

  /// It is thread-safe. A result that is already saved is not written again.
  void save(const Trial& trial, const Measurement& measurement) {
    std::vector<double> words{0, std::bit_cast<double>(trial.id),
                              std::bit_cast<double>(trial.seed)};
    const std::array fields{&trial.point, &measurement.outputs, &measurement.variances};
    for (const Vector* field : fields) {
      words.push_back(std::bit_cast<double>(field->size()));
    }
    for (const Vector* field : fields) {
      words.insert(words.end(), field->data(), field->data() + field->size());
    }
    words[0] = std::bit_cast<double>(compute_digest(view_bytes(&words[1], words.size() - 1)));
    const std::scoped_lock lock{mutex_};
    if (slot_ids_.empty()) {
      slot_size_ = header_size + trial.point.size() + 2 * measurement.outputs.size();
    }
    if (!std::ranges::contains(slot_ids_, trial.id) && words.size() <= slot_size_) {
      const std::size_t slot = std::ranges::find(slot_ids_, free_slot) - slot_ids_.begin();
      slot_ids_.resize(std::max(slot_ids_.size(), slot + 1));
      slot_ids_[slot] = trial.id;
      write(words, 1 + slot * slot_size_);
    }
  }

  /// Call it once the result of trial `id` is in the journal, or is invalid.
  void erase(Index id) {
    const std::scoped_lock lock{mutex_};
    std::ranges::replace(slot_ids_, id, free_slot);
  }

 private:
  static constexpr std::size_t word_size = sizeof(double);
  static constexpr std::size_t header_size = 6;
  static constexpr Index free_slot = -1;

  static std::string_view view_bytes(const double* words, std::size_t count) {
    return {reinterpret_cast<const char*>(words), count * word_size};
  }

  static void replace_handler(int signal, void (*expected)(int), void (*handler)(int)) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == expected) {
      action.sa_handler = handler;
      action.sa_flags = handler == SIG_DFL ? 0 : SA_RESETHAND;
      ::sigaction(signal, &action, nullptr);
    }
  }

  /// Sets the interruption flag, and ends the process as the default handler would.
  static void record_interrupt(int signal) {
    const double flag = 1;
    std::ignore = ::pwrite(interrupt_descriptor, &flag, word_size, 0);
    ::raise(signal);
  }

  void write(const std::vector<double>& words, std::size_t first) const {
    std::ignore = ::pwrite(file_.get_descriptor(), words.data(), words.size() * word_size,
                           static_cast<off_t>(first * word_size));
  }

  // A process has one handler for a signal, so only the first of several searches records it.
  static inline std::atomic<int> interrupt_descriptor = -1;

  File<JournalError> file_;
  std::mutex mutex_;
  std::size_t slot_size_ = 0;  // in words; all valid results have as many outputs as the first
  Rows slot_ids_;
};

}  // namespace nashkit::detail
