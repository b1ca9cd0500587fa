#pragma once

#include <exception>
#include <nashkit/core/error.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <string>
#include <vector>

namespace nashkit::detail {

/// Collects the exceptions of a search loop. A result that cannot be recorded exists only in the
/// message of its exception, so every message must reach the caller.
class ErrorCollector {
 public:
  void add(const std::exception_ptr& error) { errors_.push_back(error); }

  /// Rethrows a single exception unchanged. Several are joined into one `JournalError` if any is
  /// one, else into one `InvalidArgument`, with the first exception nested inside.
  void throw_if_any() const {
    if (errors_.empty()) {
      return;
    }
    try {
      std::rethrow_exception(errors_.front());
    } catch (...) {
      if (errors_.size() == 1) {
        throw;
      }
      throw_joined();
    }
  }

 private:
  [[noreturn]] void throw_joined() const {
    std::string message;
    bool has_journal_error = false;
    for (const std::exception_ptr& error : errors_) {
      message += message.empty() || message.ends_with('\n') ? "" : "\n";
      try {
        std::rethrow_exception(error);
      } catch (const std::exception& caught) {
        message += caught.what();
        has_journal_error |= dynamic_cast<const JournalError*>(&caught) != nullptr;
      } catch (...) {
        message += "an exception that does not derive from std::exception";
      }
    }
    if (has_journal_error) {
      std::throw_with_nested(JournalError{message});
    }
    std::throw_with_nested(InvalidArgument{message});
  }

  std::vector<std::exception_ptr> errors_;
};

}  // namespace nashkit::detail
