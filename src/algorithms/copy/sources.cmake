lockstep_add_unit(lockstep algorithms copy.cpp)

lockstep_add_kernels(lockstep copy
  KERNEL widen_words kernels/widen_words.kernel.h WidenWordsArgs)
