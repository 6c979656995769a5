// The part of a meter that scores several frames in one submit.
#include <algorithm>
#include <cstring>
#include <utility>

#include "apps/quality/meter.h"
#include "runtime/access.h"

namespace lockstep::quality {
namespace {

using runtime::Access;
using runtime::Region;

// Whole cache lines, so that a wave's loads straddle none.
constexpr std::size_t padded(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

void empty(StagedFrames& group) {
  group.frames.clear();
  group.bytes_used = 0;
}

}  // namespace

bool Meter::reserve_staging(std::size_t frames, std::initializer_list<StagedFrames*> groups) {
  if (!latest_was_on_gpu_) return false;
  try {
    for (StagedFrames* group : groups) {
      group->memory =
          gpu_.context->allocate(2 * frames * padded(bytes_read_), runtime::Placement::Host);
    }
  } catch (const Error& error) {
    fall_back_or_rethrow(error);
    return false;
  }
  return true;
}

void Meter::stage(Frame reference, std::optional<Frame> distorted, StagedFrames& group) const {
  check_frame(reference, "reference");
  if (distorted) check_frame(*distorted, "distorted");
  const runtime::StageTimer timer(Access::chooser(device_).counters(), "upload");
  const std::size_t bytes = distorted                      ? bytes_read_
                            : sheet_.earlier_frames() != 0 ? luma_bytes_
                                                           : 0;
  const auto append = [&](Frame frame) {
    std::memcpy(group.memory->host() + group.bytes_used, frame.data(), bytes);
    return std::exchange(group.bytes_used, group.bytes_used + padded(bytes));
  };
  group.frames.push_back(
      {append(reference), distorted ? std::optional(append(*distorted)) : std::nullopt});
}

void Meter::take_on_gpu(StagedFrames& group) {
  runtime::Recorder recorder(gpu_.context);
  recorder.stage("upload");
  const Region uploaded = recorder.scratch(group.memory->size());
  const auto upload_of = [&](std::size_t frame) {
    const auto start_of = [&](std::size_t i) {
      return i < group.frames.size() ? group.frames[i].reference : group.bytes_used;
    };
    const std::size_t start = start_of(frame);
    const std::size_t bytes = start_of(frame + 1) - start;
    return runtime::CopyCommand{Region::whole(*group.memory).slice(start, bytes),
                                uploaded.slice(start, bytes)};
  };
  recorder.copy(upload_of(0).from, upload_of(0).to);
  gpu_.context->counters().bytes_uploaded += group.bytes_used;
  for (std::size_t i = 0; i < group.frames.size(); ++i) {
    const auto& [reference, distorted] = group.frames[i];
    record_on_gpu(recorder, uploaded.slice(reference, bytes_read_),
                  distorted ? uploaded.slice(*distorted, bytes_read_) : Region{}, upload_of(i + 1));
  }
  const u64 before = sheet_.frames_added();
  const auto drop_finished_frames = [&] {
    const auto finished = std::span(group.frames).first(sheet_.frames_added() - before);
    if (Access::chooser(device_).is_auto()) {
      for (const auto& frame :
           finished.last(std::min<std::size_t>(finished.size(), sheet_.earlier_frames()))) {
        keep_on_cpu(group.memory->host() + frame.reference);
      }
    }
    group.frames.erase(group.frames.begin(), group.frames.begin() + std::ssize(finished));
  };
  try {
    recorder.run();
  } catch (const Error&) {
    drop_finished_frames();
    throw;
  }
  drop_finished_frames();
  empty(group);
}

void Meter::take_on_cpu(StagedFrames& group) {
  Access::chooser(device_).threads().run([&] {
    for (const auto& [reference, distorted] : group.frames) {
      const std::byte* bytes = group.memory->host();
      run_on_cpu(bytes + reference, distorted ? bytes + *distorted : nullptr);
    }
  });
  empty(group);
}

void Meter::fall_back_or_rethrow(const Error& error) {
  Access::chooser(device_).fall_back_or_rethrow(error);
}

}  // namespace lockstep::quality
