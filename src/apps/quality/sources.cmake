lockstep_add_unit(lockstep quality
  compare_clips.cpp exact_math.cpp frame_layout.cpp frame_scores.cpp meter.cpp passes.cpp
  score_sheet.cpp cpu/passes.cpp gpu/passes.cpp input/byte_stream.cpp input/plain_clip.cpp
  input/read_ahead.cpp model/model.cpp)
lockstep_add_unit(lockstep quality_features
  adm_sensitivity.cpp cambi.cpp frame_queue.cpp meter_staging.cpp model/prediction.cpp
  motion_series.cpp speed.cpp)
lockstep_add_unit(lockstep quality_options COLD feature_options.cpp)
lockstep_add_unit(lockstep readers COLD
  feature.cpp input/ffmpeg_clip.cpp input/ffmpeg_process.cpp input/open_clip.cpp
  model/model_file.cpp)
lockstep_add_vector_sources(cpu/tiles.cpp)

lockstep_add_unit(lockstep frame_pairing
  compare/content_aligner.cpp compare/slip_watch.cpp compare/trimmed_clip.cpp input/depth_check.cpp
  input/thumbnail.cpp)
lockstep_add_unit(lockstep clip_setup COLD
  compare/encode_scorer.cpp compare/matching.cpp input/child_process.cpp input/ffmpeg_filters.cpp
  input/ffmpeg_log.cpp input/source.cpp input/streams.cpp model_store.cpp)
lockstep_add_unit(lockstep ladders COLD
  ladder/gate.cpp ladder/rate_curves.cpp report/frame_plot.cpp report/html.cpp report/pictures.cpp
  report/rate_section.cpp report/report.cpp)

find_package(nlohmann_json REQUIRED)
target_link_libraries(lockstep PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

lockstep_add_kernels(lockstep quality
  KERNEL adm_level_0_8 kernels/adm_level.kernel.h AdmTileArgs ADM_LEVEL=0u SAMPLE_BITS=8
  KERNEL adm_level_0_16 kernels/adm_level.kernel.h AdmTileArgs ADM_LEVEL=0u SAMPLE_BITS=16
  KERNEL adm_level_1 kernels/adm_level.kernel.h AdmTileArgs ADM_LEVEL=1u SAMPLE_BITS=32
  KERNEL adm_level_2 kernels/adm_level.kernel.h AdmTileArgs ADM_LEVEL=2u SAMPLE_BITS=32
  KERNEL adm_level_3 kernels/adm_level.kernel.h AdmTileArgs ADM_LEVEL=3u SAMPLE_BITS=32
  KERNEL box_shrink kernels/box_shrink.kernel.h BoxShrinkArgs
  KERNEL cambi_banding kernels/cambi_banding.kernel.h CambiBandingArgs
  KERNEL cambi_mask kernels/cambi_mask.kernel.h CambiMaskArgs
  KERNEL cambi_mode kernels/cambi_mode.kernel.h CambiModeArgs
  KERNEL ciede_8 kernels/ciede.kernel.h CiedeArgs SAMPLE_BITS=8
  KERNEL ciede_16 kernels/ciede.kernel.h CiedeArgs SAMPLE_BITS=16
  KERNEL motion_8 kernels/motion.kernel.h StripArgs SAMPLE_BITS=8
  KERNEL motion_16 kernels/motion.kernel.h StripArgs SAMPLE_BITS=16
  KERNEL speed_moments kernels/speed_moments.kernel.h SpeedMomentsArgs
  KERNEL speed_shrink_9 kernels/speed_shrink.kernel.h SpeedShrinkArgs SPEED_TAPS=9u
  KERNEL speed_shrink_18 kernels/speed_shrink.kernel.h SpeedShrinkArgs SPEED_TAPS=18u
  KERNEL squared_error kernels/squared_error.kernel.h SquaredErrorArgs
  KERNEL ssim_windows_8 kernels/ssim_windows.kernel.h StripArgs SAMPLE_BITS=8
  KERNEL ssim_windows_16 kernels/ssim_windows.kernel.h StripArgs SAMPLE_BITS=16
  KERNEL ssim_windows_32 kernels/ssim_windows.kernel.h StripArgs SAMPLE_BITS=32
  KERNEL vif_windows_0_8 kernels/vif_windows.kernel.h StripArgs VIF_SCALE=0u SAMPLE_BITS=8
  KERNEL vif_windows_0_16 kernels/vif_windows.kernel.h StripArgs VIF_SCALE=0u SAMPLE_BITS=16
  KERNEL vif_windows_1 kernels/vif_windows.kernel.h StripArgs VIF_SCALE=1u SAMPLE_BITS=32
  KERNEL vif_windows_2 kernels/vif_windows.kernel.h StripArgs VIF_SCALE=2u SAMPLE_BITS=32
  KERNEL vif_windows_3 kernels/vif_windows.kernel.h StripArgs VIF_SCALE=3u SAMPLE_BITS=32)
