#include "apps/quality/input/streams.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "apps/quality/feature.h"
#include "apps/quality/input/ffmpeg_process.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

Arguments ffprobe(Arguments query, const Arguments& input) {
  query.insert(query.begin(), {"ffprobe", "-v", "error"});
  query.insert(query.end(), input.begin(), input.end());
  return query;
}

bool is_marked(const nlohmann::json& stream, const char* disposition) {
  return stream.value("disposition", nlohmann::json::object()).value(disposition, 0) != 0;
}

// Many files mark neither a cover nor a still, but such a stream has only one packet.
auto claim_to_be_main(const nlohmann::json& stream) {
  const bool is_cover = is_marked(stream, "attached_pic") || is_marked(stream, "timed_thumbnails");
  const std::string packets = stream.value("nb_read_packets", "0");
  return std::tuple(!is_cover, std::strtoull(packets.c_str(), nullptr, 10) > 1,
                    stream.value("width", u64{0}) * stream.value("height", u64{0}));
}

}  // namespace

std::uint32_t main_video_stream(const std::string& path, ByteStream& stream) {
  constexpr std::size_t kProbedPipeBytes = std::size_t{8} << 20;
  const Arguments query = {"-select_streams",
                           "v",
                           "-read_intervals",
                           "%+#300",
                           "-count_packets",
                           "-show_entries",
                           "stream=width,height,nb_read_packets:stream_disposition",
                           "-of",
                           "json"};
  nlohmann::json streams;
  try {
    const std::string answer =
        stream.bytes_left()
            ? run_program(ffprobe(query, file_input(path)), stream.descriptor())
            : run_program(ffprobe(query, {"-protocol_whitelist", "pipe", "-i", "pipe:0"}),
                          stream.peek(kProbedPipeBytes));
    streams = nlohmann::json::parse(answer).at("streams");
  } catch (const std::exception& error) {
    throw_error(ErrorKind::Io,
                "{}: cannot tell which video stream is the main one: {}; choose it with "
                "--stream_ref or --stream_dist",
                stream.name(), error.what());
  }
  const auto best = std::max_element(streams.begin(), streams.end(), [](auto& a, auto& b) {
    return claim_to_be_main(a) < claim_to_be_main(b);
  });
  if (best == streams.end()) return 0;
  if (is_marked(*best, "dependent")) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: its picture is stored as tiles, each a stream; convert it to PNG first",
                stream.name());
  }
  return static_cast<std::uint32_t>(best - streams.begin());
}

std::uint64_t bytes_of_other_streams(const std::string& path, const ByteStream& file,
                                     std::uint32_t video_stream) {
  const auto packet_bytes = [&](Arguments query) {
    query.insert(query.end(), {"-show_entries", "packet=size", "-of", "csv=p=0"});
    const std::string sizes = run_program(ffprobe(query, file_input(path)), file.descriptor());
    u64 total = 0;
    for (const std::string_view line : split(sizes, '\n')) {
      total += std::strtoull(std::string(line).c_str(), nullptr, 10);
    }
    return total;
  };
  return packet_bytes({}) - packet_bytes({"-select_streams", fmt::format("v:{}", video_stream)});
}

}  // namespace lockstep::quality
