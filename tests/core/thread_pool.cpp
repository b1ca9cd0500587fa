#include <mutex>
#include <nashkit/detail/core/thread_pool.hpp>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/catch.hpp"

namespace nk = nashkit;

TEST_CASE("a pool visits each index once and survives an exception", "[threads]") {
  nk::detail::ThreadPool pool{GENERATE(1, 2, 7)};
  CHECK_THROWS_WITH(pool.for_each(100,
                                  [](nk::Index index, nk::Index /*worker*/) {
                                    if (index >= 13) {
                                      throw std::runtime_error{std::to_string(index)};
                                    }
                                  }),
                    "13");
  nk::Vector visits = nk::Vector::Zero(1000);
  for (int loop = 0; loop < 50; ++loop) {
    pool.for_each(visits.size(), [&](nk::Index index, nk::Index /*worker*/) { ++visits[index]; });
  }
  CHECK(visits == nk::Vector::Constant(1000, 50));
}

TEST_CASE("a pool needs a thread") {
  CHECK_THROWS_WITH(nk::detail::ThreadPool{0}, ContainsSubstring("threads is 0"));
}

TEST_CASE("a pool reuses its threads for loops and tasks, and waits for its tasks", "[threads]") {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  int call_count = 0;
  const auto record_thread = [&] {
    const std::scoped_lock lock{mutex};
    threads.insert(std::this_thread::get_id());
    ++call_count;
  };
  {
    nk::detail::ThreadPool pool{3};
    for (int loop = 0; loop < 100; ++loop) {
      pool.for_each(5, [&](nk::Index /*index*/, nk::Index /*worker*/) { record_thread(); });
      pool.submit(record_thread);
    }
  }
  CHECK(call_count == 600);
  CHECK(threads.size() <= 4);
}
