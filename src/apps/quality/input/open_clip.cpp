#include <algorithm>
#include <locale>

#include "apps/quality/feature.h"
#include "apps/quality/input/clip.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

bool has_extension_among(std::string_view path, std::string_view extensions) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) return false;
  std::string extension(path.substr(dot + 1));
  for (char& c : extension) c = std::tolower(c, std::locale::classic());
  const std::vector<std::string_view> known = split(extensions, ' ');
  return std::ranges::find(known, extension) != known.end();
}

// Raw samples can be any bytes, so only a name or a long signature can rule them out.
bool looks_encoded(std::string_view path, ByteStream& stream) {
  const std::string_view start = stream.peek(8);
  return start.ends_with("ftyp") || start.starts_with("\x1A\x45\xDF\xA3") ||
         start.starts_with("\x89PNG") ||
         has_extension_among(path,
                             "264 265 266 3gp apng av1 avi avif bmp dpx dv exr flv gif h264 h265 "
                             "heic hevc ivf j2k jp2 jpeg jpg jxl m2ts m2v m4v mjpeg mkv mov mp4 "
                             "mpeg mpg mts mxf nut obu ogv pgm png ppm tga tif tiff ts vob vvc "
                             "webm webp wmv");
}

}  // namespace

std::unique_ptr<Clip> open_clip(const std::string& path, ByteStream stream,
                                const ReadOptions& options) {
  const std::optional<FrameFormat>& raw = options.raw_format;
  const std::string name = stream.name();
  if (stream.peek(1).empty()) {
    throw_error(ErrorKind::InvalidArgument, "{}: it is empty; give a clip with frames", name);
  }
  const bool is_y4m =
      stream.peek(kY4mSignature.size()) == kY4mSignature || has_extension_among(path, "y4m");
  const bool is_raw = has_extension_among(path, "yuv raw") || (raw && !looks_encoded(path, stream));
  if (!is_y4m && !is_raw) return open_with_ffmpeg(path, std::move(stream), options);
  if (options.video_stream.value_or(0) != 0) {
    throw_error(ErrorKind::InvalidArgument, "{}: it has no video stream {}, only stream 0", name,
                *options.video_stream);
  }
  if (is_y4m) return with_depth_check(open_y4m(std::move(stream)), false);
  if (!raw) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: raw YUV does not state its format; give it with -w, -h, -p and -b", name);
  }
  return with_depth_check(open_raw(std::move(stream), {.name = name, .format = *raw}), true);
}

}  // namespace lockstep::quality
