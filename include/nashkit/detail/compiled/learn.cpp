// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/bandit/dual_learner_impl.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learning_run_impl.hpp>

namespace nashkit::detail {

template SharedMethod make_method_model<Coordinated, AnySet>(const Coordinated&);
template SharedMethod make_method_model<Independent, AnySet>(const Independent&);
template SharedMethod make_method_model<OnePoint, AnySet>(const OnePoint&);
template SharedMethod make_method_model<SphereSampling, AnySet>(const SphereSampling&);
template SharedMethod make_method_model<TwoPoint, AnySet>(const TwoPoint&);
template SharedMethod make_method_model<ResidualFeedback, AnySet>(const ResidualFeedback&);
template SharedMethod make_method_model<ExtremumSeeking, AnySet>(const ExtremumSeeking&);

}  // namespace nashkit::detail
