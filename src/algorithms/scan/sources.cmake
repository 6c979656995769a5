lockstep_add_unit(lockstep algorithms scan.cpp cpu/scan.cpp)
lockstep_add_vector_sources(cpu/scan_blocks.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/scan.cpp)

lockstep_add_kernels(lockstep scan
  KERNEL count_flags kernels/count_flags.kernel.h CountFlagsArgs
  KERNEL reduce_tiles kernels/reduce_tiles.kernel.h ReduceTilesArgs WIDTHS
  KERNEL report_count kernels/report_count.kernel.h ReportCountArgs
  KERNEL scan_one_pass kernels/scan_one_pass.kernel.h ScanOnePassArgs WIDTHS RESIDENT_GROUPS=4
  KERNEL scan_tiles kernels/scan_tiles.kernel.h ScanTilesArgs WIDTHS
  KERNEL scatter_flagged kernels/scatter_flagged.kernel.h ScatterFlaggedArgs WIDTHS
  KERNEL select_one_pass kernels/select_one_pass.kernel.h SelectOnePassArgs WIDTHS RESIDENT_GROUPS=4)
