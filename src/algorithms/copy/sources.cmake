lockstep_add_unit(lockstep algorithms copy.cpp strided.cpp)

lockstep_add_kernels(lockstep copy
  KERNEL copy_strided kernels/copy_strided.kernel.h CopyStridedArgs
  KERNEL widen_words kernels/widen_words.kernel.h WidenWordsArgs)
