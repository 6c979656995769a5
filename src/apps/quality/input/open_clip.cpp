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

std::unique_ptr<Clip> open_clip(const std::string& path, const std::optional<FrameFormat>& raw) {
  ByteStream stream(path);
  const std::string name = stream.name();
  if (stream.peek(1).empty()) {
    throw_error(ErrorKind::InvalidArgument, "{}: it is empty; give a clip with frames", name);
  }
  if (stream.peek(kY4mSignature.size()) == kY4mSignature || has_extension_among(path, "y4m")) {
    return open_y4m(std::move(stream));
  }
  if (has_extension_among(path, "yuv raw") || (raw && !looks_encoded(path, stream))) {
    if (raw) return open_raw(std::move(stream), {.name = name, .format = *raw});
    throw_error(ErrorKind::InvalidArgument,
                "{}: raw YUV does not state its format; give it with -w, -h, -p and -b", name);
  }
  return open_with_ffmpeg(path, std::move(stream));
}

}  // namespace lockstep::quality
