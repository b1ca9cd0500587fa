#pragma once

#include <concepts>

namespace nashkit {

struct GaussianProbe;
class SphereProbe;
class SignProbe;
class SineProbe;
struct CostEstimator;
class DifferenceEstimator;
class BlockEstimator;
class WashoutEstimator;
struct NoRegularizer;
struct Tikhonov;
struct ProjectedStep;
class OptimisticStep;
class AdaptiveStep;
class SecantStep;
struct LastPoint;
class TailAverage;

namespace detail {

template <class Type, class... Types>
concept OneOf = (std::same_as<Type, Types> || ...);

/// A stock policy, which handles a `LearnerState` of many players. Any other, also one derived from
/// these, gets one player at a time.
template <class Policy>
concept BatchPolicy =
    OneOf<Policy, GaussianProbe, SphereProbe, SignProbe, SineProbe, CostEstimator,
          DifferenceEstimator, BlockEstimator, WashoutEstimator, NoRegularizer, Tikhonov,
          ProjectedStep, OptimisticStep, AdaptiveStep, SecantStep, LastPoint, TailAverage>;

/// Whether an assembly's policies can run many players at once.
template <class Policies>
concept BatchMethod =
    BatchPolicy<decltype(Policies::probe)> && BatchPolicy<decltype(Policies::estimator)> &&
    BatchPolicy<decltype(Policies::regularizer)> && BatchPolicy<decltype(Policies::step)> &&
    BatchPolicy<decltype(Policies::answer)>;

}  // namespace detail
}  // namespace nashkit
