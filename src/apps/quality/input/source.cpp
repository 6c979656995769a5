#include "apps/quality/input/source.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "apps/quality/input/child_process.h"
#include "apps/quality/input/streams.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

runtime::Descriptor duplicate(int descriptor) {
  return runtime::Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

runtime::Descriptor copy_of(ByteStream& pipe) {
  runtime::Descriptor file = temporary_file();
  std::vector<std::uint8_t> piece(std::size_t{1} << 20);
  while (const std::size_t got = pipe.read(piece)) {
    append(file, {reinterpret_cast<const char*>(piece.data()), got});
  }
  return file;
}

}  // namespace

Source::Source(std::string path, const ReadOptions& options, bool keeps_pipe)
    : path_(std::move(path)), options_(options) {
  ByteStream stream(path_);
  name_ = stream.name();
  if (stream.bytes_left()) {
    file_ = duplicate(stream.descriptor());
    start_ = lseek(file_.number(), 0, SEEK_CUR);
  } else if (keeps_pipe) {
    file_ = copy_of(stream);
    is_copy_ = true;
    stream = reopen();
  }
  bytes_ = stream.bytes_left().value_or(0);
  unread_ = open_clip(path_for_ffmpeg(), std::move(stream), options_);
  info_ = unread_->info;
  options_.video_stream = info_.video_stream;
}

// A named pipe has been emptied, so its name is hidden, but its extension still tells its format.
std::string Source::path_for_ffmpeg() const { return is_copy_ ? "/dev/fd/" + path_ : path_; }

ByteStream Source::reopen() {
  if (file_.number() < 0) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it is a pipe, but encodes of unlike matrices or ranges each need their own "
                "conversion of it; give it as a file",
                name_);
  }
  lseek(file_.number(), start_, SEEK_SET);
  return {duplicate(file_.number()), name_};
}

std::uint64_t Source::video_bytes() {
  if (bytes_ == 0 || !info_.has_other_streams) return bytes_;
  const std::uint64_t others =
      bytes_of_other_streams(path_for_ffmpeg(), reopen(), info_.video_stream);
  return bytes_ - std::min(bytes_, others);
}

std::unique_ptr<Clip> Source::open(const Conversion& conversion) {
  if (!unread_) unread_ = open_clip(path_for_ffmpeg(), reopen(), options_);
  return converted(std::move(unread_), conversion);
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return path != "-" && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace lockstep::quality
