lockstep_add_sources(cpu/split.cpp gpu/lines.cpp source.cpp text_input.cpp)

lockstep_add_kernels(lockstep lines
  KERNEL count_line_ends kernels/count_line_ends.kernel.h CountLineEndsArgs
  KERNEL gather_lines kernels/gather_lines.kernel.h GatherLinesArgs
  KERNEL mark_line_starts kernels/mark_line_starts.kernel.h MarkLineStartsArgs
  KERNEL measure_lines kernels/measure_lines.kernel.h MeasureLinesArgs)
