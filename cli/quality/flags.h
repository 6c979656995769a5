// The flags of `lockstep quality`, and the library's options that they stand for.
#pragma once

#include <string>
#include <vector>

#include "common/command.h"
#include "lockstep/error.h"
#include "lockstep/ladder.h"

namespace lockstep::cli {

struct QualityFlags {
  using Number = std::optional<std::uint64_t>;

  std::string reference, pixel_format, output, report;
  std::string align, crop, crop_reference, crop_distorted, size, matrix;
  Number width, height, bit_depth, subsample, frame_count, skip_reference, skip_distorted;
  Number stream_reference, stream_distorted;
  std::vector<std::string> distorted, models, features, sets, gates;
  bool no_prediction = false, strict = false, quiet = false, full_precision = false;
  bool json = false, xml = false, csv = false;
};

std::vector<Option> quality_options(QualityFlags& flags);
Error quality_mistake(std::string_view what);

ClipOptions clip_options(const QualityFlags& flags);
std::vector<EncodeSet> encode_sets(const QualityFlags& flags);

}  // namespace lockstep::cli
