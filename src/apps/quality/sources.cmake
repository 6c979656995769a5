lockstep_add_sources(
  input/byte_stream.cpp
  compare_clips.cpp
  cpu/passes.cpp
  cpu/tiles.cpp
  exact_math.cpp
  feature.cpp
  input/ffmpeg_clip.cpp
  input/ffmpeg_process.cpp
  frame_layout.cpp
  frame_scores.cpp
  gpu/passes.cpp
  meter.cpp
  model/model.cpp
  model/model_file.cpp
  input/open_clip.cpp
  passes.cpp
  input/plain_clip.cpp
  input/read_ahead.cpp
  score_sheet.cpp)

find_package(nlohmann_json REQUIRED)
target_link_libraries(lockstep PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

lockstep_add_kernels(lockstep quality
  KERNEL adm_decouple kernels/adm_decouple.kernel.h DecoupleArgs
  KERNEL adm_wavelet kernels/adm_wavelet.kernel.h WaveletArgs
  KERNEL box_shrink kernels/box_shrink.kernel.h BoxShrinkArgs
  KERNEL ciede_8 kernels/ciede.kernel.h CiedeArgs SAMPLE_BITS=8
  KERNEL ciede_16 kernels/ciede.kernel.h CiedeArgs SAMPLE_BITS=16
  KERNEL halve_planes kernels/halve_planes.kernel.h HalveArgs
  KERNEL motion kernels/motion.kernel.h MotionArgs
  KERNEL squared_error kernels/squared_error.kernel.h SquaredErrorArgs
  KERNEL ssim_windows kernels/ssim_windows.kernel.h SsimArgs
  KERNEL vif_windows_0 kernels/vif_windows.kernel.h VifArgs VIF_SCALE=0u
  KERNEL vif_windows_1 kernels/vif_windows.kernel.h VifArgs VIF_SCALE=1u
  KERNEL vif_windows_2 kernels/vif_windows.kernel.h VifArgs VIF_SCALE=2u
  KERNEL vif_windows_3 kernels/vif_windows.kernel.h VifArgs VIF_SCALE=3u)
