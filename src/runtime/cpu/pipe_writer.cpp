#include "runtime/cpu/pipe_writer.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "lockstep/error.h"
#include "runtime/os/os.h"

namespace lockstep::runtime {
namespace {

// One huge page. Clearing it costs as much as writing some hundred kilobytes.
constexpr std::size_t kPagesBytes = std::size_t{2} << 20;
constexpr std::size_t kPlainBytes = std::size_t{128} << 10;
// A smaller piece would waste one of the pipe's few slots.
constexpr std::size_t kSmallestGift = std::size_t{4} << 10;

}  // namespace

bool PipeWriter::has_fresh_pages() {
  if (used_ < pages_.size()) return true;
  used_ = 0;
  pages_ = {};
  try {
    pages_ = HostPages(kPagesBytes);
  } catch (const Error&) {
    gives_pages_ = false;
  }
  return gives_pages_;
}

ssize_t PipeWriter::write(std::string_view bytes) {
  const std::size_t earlier = std::exchange(offered_, offered_ + bytes.size());
  if (struct stat status{}; earlier < kPlainBytes && offered_ >= kPlainBytes) {
    gives_pages_ =
        fstat(descriptor_, &status) == 0 && S_ISFIFO(status.st_mode) && os::can_give_to_pipes();
    if (gives_pages_) os::enlarge_pipe(descriptor_);
  }
  if (!gives_pages_ || bytes.size() < kSmallestGift || !has_fresh_pages()) {
    return ::write(descriptor_, bytes.data(), bytes.size());
  }
  char* const fresh = pages_.data<char>() + used_;
  const std::size_t size = bytes.copy(fresh, pages_.size() - used_);
  const ssize_t given = os::give_to_pipe(descriptor_, {fresh, size});
  used_ += std::max<ssize_t>(given, 0);
  return given;
}

}  // namespace lockstep::runtime
