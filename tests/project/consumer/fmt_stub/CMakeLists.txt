# The targets of a fetched fmt, for tests that only configure.
add_library(fmt INTERFACE)
add_library(fmt::fmt ALIAS fmt)
add_library(fmt::fmt-header-only ALIAS fmt)
