lockstep_add_unit(lockstep algorithms source.cpp text_input.cpp)
lockstep_add_vector_sources(cpu/split.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/lines.cpp)

lockstep_add_kernels(lockstep lines
  KERNEL count_line_ends kernels/count_line_ends.kernel.h CountLineEndsArgs
  KERNEL gather_lines kernels/gather_lines.kernel.h GatherLinesArgs
  KERNEL mark_line_starts kernels/mark_line_starts.kernel.h MarkLineStartsArgs
  KERNEL measure_lines kernels/measure_lines.kernel.h MeasureLinesArgs)
