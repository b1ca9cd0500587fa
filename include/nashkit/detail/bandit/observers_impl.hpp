#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <nashkit/bandit/observers.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text.hpp>
#include <stdexcept>
#include <string>

namespace nashkit {

NASHKIT_INLINE void ProgressBar::operator()(const Progress& progress) {
  const bool last = progress.status != Status::running;
  if (progress.round < next_ && !last) {
    return;
  }
  next_ = progress.round + std::max<Index>(1, progress.rounds / 50);
  const auto filled = static_cast<std::size_t>(30.0 * progress.round / progress.rounds);
  line_.show(fmt::format("[{:<30}] round {} of {}, off by about {:.1g}", std::string(filled, '#'),
                         progress.round, progress.rounds, progress.result().error));
  if (last) {
    line_.finish();
  }
}

NASHKIT_INLINE CsvTrace::CsvTrace(const std::string& path, double growth)
    : path_{path}, growth_{growth} {
  detail::require(growth >= 1, "growth is {}; it must be at least 1", growth);
  file_.open(path, std::ios::app);
  detail::require(file_.is_open(), "the trace \"{}\" cannot be opened for writing", path);
}

NASHKIT_INLINE void CsvTrace::operator()(const Progress& progress) {
  if (static_cast<double>(progress.round) < next_ && progress.status == Status::running) {
    return;
  }
  const Outcome outcome = progress.result();
  if (next_ == 0) {
    open_at_round(format_header(outcome), progress.round);
  }
  next_ = growth_ * static_cast<double>(progress.round);
  std::string row = fmt::format("{},{},{}", progress.round, outcome.error, outcome.violation);
  for (const Vector* values : {&outcome.profile, &outcome.multipliers}) {
    for (const double value : *values) {
      row += fmt::format(",{}", value);
    }
  }
  if (!(file_ << row << '\n').flush()) {
    throw std::runtime_error{fmt::format("the trace \"{}\" could not be written", path_)};
  }
}

NASHKIT_INLINE std::string CsvTrace::format_header(const Outcome& outcome) {
  std::string header = "round,error,violation";
  for (Index k = 0; k < outcome.profile.size(); ++k) {
    header += fmt::format(",a{}", k);
  }
  for (Index k = 0; k < outcome.multipliers.size(); ++k) {
    header += fmt::format(",price{}", k);
  }
  return header;
}

NASHKIT_INLINE void CsvTrace::open_at_round(const std::string& header, Index round) {
  std::uintmax_t kept_bytes = 0;
  if (std::filesystem::is_regular_file(path_)) {
    std::ifstream earlier{path_, std::ios::binary};
    for (std::string line; round > 1 && std::getline(earlier, line) && !earlier.eof();
         kept_bytes += line.size() + 1) {
      detail::require(kept_bytes > 0 || detail::trim(line) == header,
                      "the trace \"{}\" has other columns than this resumed run; name another file",
                      path_);
      if (detail::parse_exactly<Index>(line.substr(0, line.find(','))) >= round) {
        break;
      }
    }
    std::filesystem::resize_file(path_, kept_bytes);
  }
  file_ << (kept_bytes == 0 ? header + '\n' : "");
}

}  // namespace nashkit
