#include "apps/quality/input/ffmpeg_process.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "runtime/cpu/start_thread.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

// Returns early if the reader has gone.
void copy_feed(Feed& feed, const runtime::Descriptor& to) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  for (auto bytes = feed.next(); !bytes.empty(); bytes = feed.next()) {
    while (!bytes.empty()) {
      const ssize_t written = write(to.number(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return;
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  }
}

}  // namespace

FfmpegProcess::FfmpegProcess(std::string name, const Arguments& arguments, int input)
    : name_(std::move(name)) {
  start(arguments, input);
}

FfmpegProcess::FfmpegProcess(std::string name, const Arguments& arguments,
                             std::unique_ptr<Feed> feed)
    : name_(std::move(name)), feed_(std::move(feed)) {
  Pipe pipe;
  start(arguments, pipe.reading.number());
  feeder_ = runtime::start_thread("feed ffmpeg", [this, to = std::move(pipe.writing)] {
    try {
      copy_feed(*feed_, to);
    } catch (const Cancelled&) {
    } catch (...) {
      feed_failure_ = std::current_exception();
    }
  });
}

FfmpegProcess::~FfmpegProcess() { stop(); }

void FfmpegProcess::start(const Arguments& arguments, int input) {
  Arguments words = {"ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Pipe frames;
  Pipe messages;
  try {
    child_.emplace(words, input, frames.writing.number(), messages.writing.number());
  } catch (const Error& error) {
    throw_error(error.kind(), "{}: {}, or give two Y4M clips of one format", name_, error.what());
  }
  output_ = std::move(frames.reading);
  messages_ = std::move(messages.reading);
  fcntl(messages_.number(), F_SETFL, O_NONBLOCK);
}

void FfmpegProcess::stop() {
  child_.reset();
  stop_feeding();
}

void FfmpegProcess::stop_feeding() {
  if (!feeder_.joinable()) return;
  feed_->cancel();
  feeder_.join();
}

// Returns false once ffmpeg has closed them.
bool FfmpegProcess::drain_messages() {
  std::array<char, 4096> piece;
  while (true) {
    const ssize_t got = read(messages_.number(), piece.data(), piece.size());
    if (got <= 0) return got < 0 && (errno == EAGAIN || errno == EINTR);
    log_.add({piece.data(), static_cast<std::size_t>(got)});
  }
}

ByteStream FfmpegProcess::take_output() {
  ByteStream output(std::move(output_), name_);
  output.watch(messages_.number(), [this] { return drain_messages(); });
  return output;
}

FfmpegLog& FfmpegProcess::log() {
  drain_messages();
  return log_;
}

bool FfmpegProcess::read_frame(Clip& frames, std::span<std::uint8_t> start) {
  bool has_frame = false;
  try {
    has_frame = frames.read(start);
  } catch (const Error&) {
    // Half a frame means that ffmpeg died, and its own words say more.
    if (frames.is_exhausted()) finish();
    throw;
  }
  if (!has_frame) finish();
  return has_frame;
}

void FfmpegProcess::finish() {
  if (!child_) return;
  for (pollfd wait{messages_.number(), POLLIN, 0}; drain_messages();) poll(&wait, 1, -1);
  const std::string failure = child_->wait();
  // A failure of the feed is the cause of any other.
  stop_feeding();
  if (feed_failure_) std::rethrow_exception(feed_failure_);
  if (failure.empty() && !log_.decoding_failed) return;
  throw_undecodable(log_.first_error.empty() ? failure : log_.first_error);
}

void FfmpegProcess::throw_undecodable(const std::string& cause) const {
  throw_error(ErrorKind::InvalidArgument,
              "{}: ffmpeg cannot decode it ({}); give a whole video or image (MP4 as a file, not a "
              "pipe), or for raw YUV give -w, -h, -p and -b",
              name_, cause);
}

Arguments file_input(const std::string& path) {
  // The prefix keeps a name from being an option or a protocol. One that ffmpeg would take for a
  // pattern of images, or that means this process's own file, is not shown to it at all.
  const bool hides_name = path.find('%') != std::string::npos || path == "-" ||
                          path.starts_with("/dev/") || path.starts_with("/proc/");
  return {"-protocol_whitelist", "file", "-i", "file:" + (hides_name ? "/dev/stdin" : path)};
}

}  // namespace lockstep::quality
