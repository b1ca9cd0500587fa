#pragma once

#include <memory>
#include <nashkit/detail/search/declarations.hpp>  // IWYU pragma: keep
#include <nashkit/table/solutions.hpp>
#include <string_view>
#include <utility>

namespace nashkit {

/// Any of the solution concepts, as one type.
class Solution {
 public:
  /// Holds `solution`. A header-only program compiles only the concepts that it converts.
  template <SolutionConcept Concept>
  Solution(Concept solution)
      : name_{Concept::name}, strategy_{detail::make_solution_strategy(std::move(solution))} {}

  /// The concept's `name`, such as `Nash::name`.
  [[nodiscard]] std::string_view get_name() const { return name_; }

  /// \cond
  [[nodiscard]] const std::shared_ptr<const detail::SolutionStrategy>& get_strategy() const {
    return strategy_;
  }
  /// \endcond

 private:
  std::string_view name_;
  std::shared_ptr<const detail::SolutionStrategy> strategy_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/solutions/solution_impl.hpp>
#endif
