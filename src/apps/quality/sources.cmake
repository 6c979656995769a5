lockstep_add_unit(lockstep quality
  compare_clips.cpp exact_math.cpp frame_layout.cpp frame_scores.cpp meter.cpp passes.cpp
  score_sheet.cpp cpu/passes.cpp gpu/passes.cpp input/byte_stream.cpp input/plain_clip.cpp
  input/read_ahead.cpp model/model.cpp)
lockstep_add_unit(lockstep readers COLD
  feature.cpp input/ffmpeg_clip.cpp input/ffmpeg_process.cpp input/open_clip.cpp
  model/model_file.cpp)
lockstep_add_vector_sources(cpu/tiles.cpp)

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
