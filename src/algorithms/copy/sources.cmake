lockstep_add_sources(copy.cpp)

lockstep_add_kernels(lockstep copy
  KERNEL widen_words kernels/widen_words.kernel.h WidenWordsArgs)
