// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/core/build_signature.hpp>

bool nashkit::detail::nashkit_compiled_needs_the_same_march_and_sanitizer_flags_as_its_consumer(
    NASHKIT_BUILD_SIGNATURE /*signature*/) noexcept {
  return true;
}
