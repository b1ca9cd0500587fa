#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <ctime>
#include <limits>
#include <vector>

namespace support {

inline double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// CPU seconds for one call of `work`: the best of several batches that last `budget` in all.
template <std::invocable Work>
double seconds_for(Work work, double budget = 0.3) {
  double best = std::numeric_limits<double>::infinity();
  const double deadline = cpu_seconds() + budget;
  for (long calls = 1; cpu_seconds() < deadline || std::isinf(best);) {
    const double start = cpu_seconds();
    for (long call = 0; call < calls; ++call) {
      work();
    }
    const double elapsed = cpu_seconds() - start;
    if (elapsed < budget / 30) {
      calls *= 2;
    } else {
      best = std::min(best, elapsed / static_cast<double>(calls));
    }
  }
  return best;
}

/// Stops the compiler from dropping the computation of `value`.
template <class Value>
void keep(const Value& value) {
  asm volatile("" : : "g"(&value) : "memory");
}

/// The most memory that this process has held so far.
inline double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

inline double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) {
    sum += std::log(value);
  }
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace support
