lockstep_add_sources(cpu_top_k.cpp top_k.cpp)

lockstep_add_sources(gpu_top_k.cpp)
