#include "lockstep/dedup.h"

#include "algorithms/dedup/engine.h"

namespace lockstep {

LineDedup::LineDedup(const Device& device, const DedupOptions& options)
    : engine_(std::make_shared<dedup::Engine>(
          device, dedup::Settings{.terminator = options.separator, .count = options.count})),
      separator_(options.separator) {}

LineDedup::LineDedup(LineDedup&&) noexcept = default;
LineDedup& LineDedup::operator=(LineDedup&&) noexcept = default;
LineDedup::~LineDedup() = default;

bool LineDedup::add(TextInput input, const LineSink& first_occurrences) {
  return engine_->add(lines::Source::of(input), {separator_}, first_occurrences);
}

void LineDedup::add(Batch& batch, const Buffer<char>& text, LineBuffers& first_occurrences,
                    Count bytes) {
  engine_->record(batch, text, bytes, {separator_}, first_occurrences);
}

void LineDedup::for_each_count(const dedup::CountVisitor& visit) const {
  engine_->for_each_count(visit);
}

}  // namespace lockstep
