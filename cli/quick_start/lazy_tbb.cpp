// Stands in for each of oneTBB's functions, and loads the library with the first call of any.
#include <dlfcn.h>

#include <cstdint>
#include <string>

#include "lockstep/error.h"

namespace {

// They take at most six integers or pointers and return at most one, so on x86-64 one signature
// passes any of them on.
using Word = std::uintptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word);

void* or_throw(void* loaded) {
  if (loaded != nullptr) return loaded;
  throw lockstep::Error(lockstep::Error::Kind::Io,
                        std::string("cannot load oneTBB: ") + dlerror() +
                            "; install it, or raise the limit on memory");
}

Function find_in_tbb(const char* name) {
  static void* const library = or_throw(dlopen(LOCKSTEP_TBB_NAME, RTLD_LAZY));
  return reinterpret_cast<Function>(or_throw(dlsym(library, name)));
}

}  // namespace

#define FORWARD_TO_TBB(name)                                             \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f) { \
    static const Function function = find_in_tbb(#name);                 \
    return function(a, b, c, d, e, f);                                   \
  }

// NOLINTBEGIN(bugprone-reserved-identifier)
#include "tbb_functions.inc"
// NOLINTEND(bugprone-reserved-identifier)
