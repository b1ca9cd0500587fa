// Compiled with other flags than nashkit::compiled, this must fail to link.

#include <nashkit/core/types.hpp>

int main() { return nashkit::Vector{}.size() == 0 ? 0 : 1; }
