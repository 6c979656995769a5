lockstep_add_kernels(test_kernels test
  KERNEL count_groups count_groups.kernel.h ProbeArgs
  KERNEL extend_grid_by extend_grid.kernel.h ProbeArgs
  KERNEL float_chain float_chain.kernel.h ProbeArgs
  KERNEL known_costs known_costs.kernel.h ProbeArgs
  KERNEL long_loop long_loop.kernel.h ProbeArgs
  KERNEL faulty_ballot faulty_ballot.kernel.h ProbeArgs
  KERNEL faulty_barrier faulty_barrier.kernel.h ProbeArgs
  KERNEL faulty_divergence faulty_divergence.kernel.h ProbeArgs
  KERNEL faulty_guard faulty_guard.kernel.h ProbeArgs
  KERNEL faulty_order faulty_order.kernel.h ProbeArgs
  KERNEL strided_copy strided_copy.kernel.h ProbeArgs)
