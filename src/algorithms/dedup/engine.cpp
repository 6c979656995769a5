#include "algorithms/dedup/engine.h"

#include <algorithm>

#include "algorithms/dedup/cpu/dedup.h"
#include "algorithms/dedup/gpu/dedup.h"
#include "runtime/access.h"

namespace lockstep::dedup {
namespace {

using runtime::Access;
using runtime::Recorder;
using runtime::Region;

// What the kernels check before they change anything.
void check_line_count(std::string_view text, char separator, ResultRegions results) {
  const std::size_t needed = lines::count_lines(text, separator);
  if (needed <= results.ends.size / sizeof(u32)) return;
  *results.count.host<u32>() = static_cast<u32>(needed);
  throw_error(ErrorKind::Capacity,
              "split: the output is too small; its count holds the size needed");
}

void add_in_memory(CpuDedup& cpu, std::string_view text, Reading reading, ResultRegions results) {
  u32& count = *results.count.host<u32>();
  count = 0;
  u32 bytes = 0;
  lines::Source source(text);
  cpu.add(source, reading, [&](const Lines& kept) {
    if (bytes + kept.text.size() > text.size() + 1 ||
        count + kept.size() > results.ends.size / sizeof(u32)) {
      throw_error(ErrorKind::InvalidArgument, "the text was written while it was being read");
    }
    std::ranges::copy(kept.text, results.text.host<char>() + bytes);
    for (const u32 end : kept.ends) results.ends.host<u32>()[count++] = bytes + end;
    bytes += static_cast<u32>(kept.text.size());
    return true;
  });
}

}  // namespace

Engine::Engine(Device device, const Settings& settings)
    : device_(std::move(device)), settings_(settings) {}

Engine::~Engine() = default;

void Engine::place_on(const std::shared_ptr<runtime::Context>& context) {
  if (context->is_cpu()) {
    cpu_ = std::make_unique<CpuDedup>(settings_, device_.threads(), context->counters());
  } else {
    gpu_ = std::make_unique<GpuDedup>(settings_, context);
  }
  context_ = context;
}

void Engine::check_usable(const Recorder* recording) const {
  if (cut_short_) {
    throw_error(ErrorKind::InvalidArgument,
                "an earlier input was cut short, so the table of lines is incomplete");
  }
  if (waiting_on_ != nullptr && waiting_on_ != recording) {
    throw_error(ErrorKind::InvalidArgument,
                "the table of lines is in a batch that has not run yet");
  }
}

bool Engine::add(lines::Source& source, Reading reading, const LineSink& sink) {
  check_usable();
  runtime::DeviceChooser& chooser = Access::chooser(device_);
  // Copying text to a GPU and back costs the host about as much as doing the work.
  if (!context_) place_on(chooser.is_auto() ? chooser.cpu() : chooser.resident());

  cut_short_ = true;
  bool finished = false;
  if (gpu_) {
    finished = gpu_->add(source, reading, sink);
  } else {
    chooser.counters().latest_on_gpu = false;
    chooser.threads().run([&] { finished = cpu_->add(source, reading, sink); });
  }
  cut_short_ = !finished;
  return finished;
}

void Engine::record(Batch& batch, const Buffer<char>& text, Count bytes, Reading reading,
                    LineBuffers& results) {
  Recorder& recorder = Access::recorder(batch);
  check_usable(&recorder);
  if (!context_) place_on(Access::chooser(device_).resident());
  if (context_.get() != &recorder.context()) {
    throw_error(ErrorKind::InvalidArgument,
                "the table of lines is on {}, not on the batch's Device", context_->info().name);
  }
  const Region input = Access::use(recorder, text, "text");
  const runtime::DeviceCount used = Access::count(recorder, bytes, text.size());
  if (used.bound > kMaxLineBytes) {
    throw_error(ErrorKind::Capacity, "one step takes at most {} MiB of text; add it in pieces",
                kMaxLineBytes >> 20);
  }
  const ResultRegions outputs{Access::use(recorder, results.text, "resulting text", used.bound + 1),
                              Access::use(recorder, results.ends, "line ends"),
                              Access::use(recorder, results.count, "the line count", 1)};
  for (const Region output : {outputs.text, outputs.ends, outputs.count}) {
    runtime::check_apart(input, output, "the text and the results");
    runtime::check_count_apart(used, output);
  }

  recorder.record_whole([&] {
    if (gpu_) return gpu_->record(recorder, input, used, reading, outputs);
    recorder.stage("lines");
    recorder.cpu_step([this, input, used, reading, outputs] {
      const std::string_view all(input.host<char>(), runtime::read_count(used));
      check_line_count(all, reading.separator, outputs);
      cut_short_ = true;
      add_in_memory(*cpu_, all, reading, outputs);
      cut_short_ = false;
    });
  });
  waiting_on_ = &recorder;
  recorder.on_finish([self = shared_from_this()](runtime::Outcome outcome) {
    self->waiting_on_ = nullptr;
    if (outcome == runtime::Outcome::Interrupted) self->cut_short_ = true;
  });
}

void Engine::for_each_count(const CountVisitor& visit) const {
  check_usable();
  if (!settings_.count) {
    throw_error(ErrorKind::InvalidArgument, "counts were not kept; set DedupOptions::count");
  }
  if (cpu_) cpu_->for_each_count(visit);
  if (gpu_) gpu_->for_each_count(visit);
}

}  // namespace lockstep::dedup
