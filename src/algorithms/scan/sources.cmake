lockstep_add_sources(cpu/scan.cpp cpu/scan_blocks.cpp gpu/scan.cpp scan.cpp)

lockstep_add_kernels(lockstep scan
  KERNEL count_flags kernels/count_flags.kernel.h CountFlagsArgs
  KERNEL reduce_tiles kernels/reduce_tiles.kernel.h ReduceTilesArgs WIDTHS
  KERNEL report_count kernels/report_count.kernel.h ReportCountArgs
  KERNEL scan_tiles kernels/scan_tiles.kernel.h ScanTilesArgs WIDTHS
  KERNEL scatter_flagged kernels/scatter_flagged.kernel.h ScatterFlaggedArgs WIDTHS)
