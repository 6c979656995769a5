#pragma once

#include <initializer_list>

namespace lockstep::runtime {

// A driver's library, loaded on first need. It is never unloaded: drivers leave threads behind.
class SharedLibrary {
 public:
  // Loads the first of `names` that exists. `advice` ends the error if none does.
  SharedLibrary(std::initializer_list<const char*> names, const char* advice);

  // Throws if the library lacks the function.
  template <class Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace lockstep::runtime
