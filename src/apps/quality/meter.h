// The inside of a `QualityMeter`: it sends each frame to a device, and keeps the last one there.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "apps/quality/passes.h"
#include "apps/quality/score_sheet.h"
#include "lockstep/error.h"
#include "runtime/recorder.h"

namespace lockstep::quality {

// What the passes write, and the frame that the CPU last scored in it.
struct Planes {
  std::vector<std::unique_ptr<runtime::Memory>> memory;
  std::optional<u64> frame;
  std::vector<i64> totals;
  bool is_shared = false;
};

// A meter's memory on one device, allocated by the first frame and reused by the rest.
struct Workspace {
  std::shared_ptr<runtime::Context> context;
  std::shared_ptr<Planes> planes = std::make_shared<Planes>();
  std::vector<std::unique_ptr<runtime::Memory>> earlier_luma;  // Of the reference, latest first.
  bool is_current = true;  // Whether `earlier_luma` has the latest frame.
};

// Frames that wait, in host memory that a GPU can copy from.
struct StagedFrames {
  struct Offsets {
    std::size_t reference;
    std::optional<std::size_t> distorted;
  };

  std::unique_ptr<runtime::Memory> memory;
  std::size_t bytes_used = 0;
  std::vector<Offsets> frames;
};

class Meter : public std::enable_shared_from_this<Meter> {
 public:
  using Frame = std::span<const std::uint8_t>;

  Meter(const Device& device, const FrameFormat& format, const QualityOptions& options,
        u64 first_frame);

  // To score part of a clip as the whole would be, take so many frames on each side of it.
  static MotionReach reach_of(const QualityOptions& options);

  // For a ladder. The CPU then finds a reference frame's motion, pyramids and VIF moments once, if
  // the meters take it one after another. They must have equal arguments, have taken no frame yet,
  // take the same reference frames in the same order, and be used by one thread at a time.
  void share_reference_work(const Meter& other) {
    cpu_.planes = other.cpu_.planes;
    cpu_.planes->is_shared = true;
  }

  const ScoreSheet& sheet() const { return sheet_; }
  // Of each frame: chroma is left alone unless a feature needs it.
  std::size_t bytes_read() const { return bytes_read_; }

  // Without a distorted frame, these note only motion.
  void take(Frame reference, std::optional<Frame> distorted);
  void take(Batch& batch, const Buffer<std::uint8_t>& reference,
            const Buffer<std::uint8_t>* distorted);

  // The rest is for a `FrameQueue`. This is false unless a GPU took the latest frame.
  bool reserve_staging(std::size_t frames, std::initializer_list<StagedFrames*> groups);
  // It may run beside `take_on_gpu` of another group.
  void stage(Frame reference, std::optional<Frame> distorted, StagedFrames& group) const;
  // Each leaves in the group only the frames that an error kept it from scoring.
  void take_on_gpu(StagedFrames& group);
  void take_on_cpu(StagedFrames& group);
  void fall_back_or_rethrow(const Error& error);

 private:
  static ScoreSheet::Models models_of(const QualityOptions& options);

  void check_frame(Frame frame, const char* role) const;
  Workspace& workspace_on(const std::shared_ptr<runtime::Context>& context);
  std::vector<Pass> plan(Workspace& workspace, u64 reference, u64 distorted, u64 totals,
                         bool reference_is_done = false);
  void keep_on_cpu(const void* reference);
  void run_on_cpu(const void* reference, const void* distorted);
  void bring_previous_to_gpu();
  void record_on_gpu(runtime::Recorder& recorder, runtime::Region reference,
                     runtime::Region distorted, const runtime::CopyCommand& next_upload = {});
  void run_on_gpu(runtime::Recorder& recorder, Frame reference, std::optional<Frame> distorted);

  Device device_;
  FrameFormat format_;
  ScoreSheet sheet_;
  std::size_t luma_bytes_;
  std::size_t bytes_read_;
  u64 frames_taken_ = 0;
  bool latest_was_on_gpu_ = false;
  Workspace cpu_;
  Workspace gpu_;
};

}  // namespace lockstep::quality
