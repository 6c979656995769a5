// What ffprobe tells of a file that has several streams.
#pragma once

#include <cstdint>
#include <string>

#include "apps/quality/input/byte_stream.h"

namespace lockstep::quality {

// Counted among the video streams. `stream` is the file at `path`, and is only peeked at.
std::uint32_t main_video_stream(const std::string& path, ByteStream& stream);

// The bytes of all the packets that are not that video stream's.
std::uint64_t bytes_of_other_streams(const std::string& path, const ByteStream& file,
                                     std::uint32_t video_stream);

}  // namespace lockstep::quality
