// Linked with a unit that includes the same headers: no header may define a symbol twice.

#include <nashkit/nashkit.hpp>
