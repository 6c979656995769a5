#include "lockstep/tune.h"

#include <algorithm>

#include "apps/tune/stopwatch.h"
#include "apps/tune/trial.h"
#include "lockstep/copy.h"
#include "runtime/access.h"
#include "runtime/choice/tuning_cache.h"
#include "runtime/errors.h"

namespace lockstep {
namespace tuning {
namespace {

using runtime::Access;
using runtime::Operation;
using runtime::seconds_now;

constexpr double kMostSeconds = 86'400;
constexpr std::size_t kMostItems = std::size_t{1} << 24;
// A copy must outgrow the largest caches.
constexpr std::size_t kMostItemsToCopy = std::size_t{1} << 26;
// An item takes up to 16 bytes, or 80 in an insert, and most of the memory is left to other
// programs.
constexpr std::size_t kMemoryPerItem = 64;
constexpr std::size_t kMemoryPerInsertedItem = 256;
// The transfers, and then each operation.
constexpr double kSteps = 1 + runtime::kOperationNames.size();

class Tuner {
 public:
  Tuner(const Device& device, const TuneOptions& options)
      : device_(device),
        options_(options),
        context_(Access::chooser(device).resident()),
        cpu_(Device::open("cpu", {.threads = device.threads()})),
        one_thread_(Device::open("cpu", {.threads = 1})) {}

  Tuning measure() {
    Tuning tuning;
    tuning.device = context_->info().name;
    tuning.description = context_->info().description;
    tuning.software = context_->info().software;
    tuning.threads = device_.threads();
    report("opening");
    tuning.open_seconds = Access::chooser(device_).open_seconds() +
                          Trial(device_, Operation::Sort, random_items(1 << 16)).run();
    time_transfers(tuning);
    for (std::size_t i = 0; i < runtime::kOperationNames.size(); ++i) {
      ++step_;
      tuning.operations.push_back(time_operation(static_cast<Operation>(i)));
    }
    return tuning;
  }

 private:
  void report(std::string_view what) const {
    if (options_.on_progress) options_.on_progress(what, step_ / kSteps);
  }

  // Each step has an equal share of the time that is left.
  double step_deadline() const { return seconds_now() + (end_ - seconds_now()) / (kSteps - step_); }

  std::size_t within_memory(std::size_t items, std::size_t per_item = kMemoryPerItem) const {
    const std::uint64_t memory = context_->info().memory_bytes;
    return memory == 0 ? items : std::min<std::size_t>(items, memory / per_item);
  }

  void time_transfers(Tuning& tuning) const {
    climb_sizes(
        within_memory(kMostItemsToCopy), step_deadline(), [&](std::size_t items, double end) {
          const double start = seconds_now();
          std::vector<std::uint32_t> host(items, 1);
          Buffer<std::uint32_t> from(device_, items), to(device_, items);
          Batch batch(device_);
          const auto time_copy = [&](std::size_t count) {
            report("transfers");
            copy(batch, from, to, count);
            return seconds_of([&] { batch.run(); });
          };
          const Contender contenders[] = {[&] { return seconds_of([&] { from.write(host); }); },
                                          [&] { return time_copy(items); },
                                          [&] { return seconds_of([&] { to.read(host); }); },
                                          [&] { return time_copy(1); }};
          median_seconds(contenders, 0);
          const double once = seconds_now() - start;

          const std::vector<double> seconds = median_seconds(contenders, end);
          const auto bytes = static_cast<double>(items * sizeof(std::uint32_t));
          tuning.upload_bytes_per_second = bytes / seconds[0];
          tuning.copy_bytes_per_second = 2 * bytes / seconds[1];
          tuning.download_bytes_per_second = bytes / seconds[2];
          tuning.submit_seconds = seconds[3];
          return once;
        });
  }

  TunedOperation time_operation(Operation operation) const {
    TunedOperation tuned{.name = std::string(name_of(operation)), .sizes = {}};
    const std::size_t most_items = within_memory(
        kMostItems, operation == Operation::Insert ? kMemoryPerInsertedItem : kMemoryPerItem);
    climb_sizes(most_items, step_deadline(), [&](std::size_t items, double end) {
      return time_size(operation, items, end, tuned.sizes.emplace_back());
    });
    return tuned;
  }

  // The CPU has one design of each operation.
  std::vector<VariantName> variants_to_time(Operation operation) const {
    const std::string name(name_of(operation));
    if (context_->is_cpu()) return {{name, "cpu"}};
    std::vector<VariantName> variants;
    for (const runtime::Variant variant : variants_of(operation)) {
      variants.push_back({name, std::string(info_of(variant).name)});
    }
    return variants;
  }

  void with_variant(const VariantName& variant, const std::function<void()>& work) const {
    detail::with_variants(device_, {&variant, context_->is_cpu() ? 0u : 1u}, work);
  }

  double compile_seconds() const {
    const std::vector<StageTime> stages = device_.stats().stages;
    const auto stage = std::ranges::find(stages, "compile", &StageTime::name);
    return stage == stages.end() ? 0 : stage->seconds;
  }

  // Returns what `climb_sizes` asks for, less the compiling that a larger size will not repeat.
  double time_size(Operation operation, std::size_t items, double deadline, TimedSize& size) const {
    const std::string what = fmt::format("{} of {} items", name_of(operation), items);
    report(what);
    const double start = seconds_now() - compile_seconds();
    const std::vector<std::uint32_t> input = random_items(items);
    Trial on_device(device_, operation, input);
    Trial on_cpu(cpu_, operation, input);
    Trial on_one_thread(one_thread_, operation, input);
    const std::vector<std::uint32_t> expected = on_cpu.results();
    on_one_thread.run();

    const std::vector<VariantName> variants = variants_to_time(operation);
    std::vector<Contender> contenders;
    for (const VariantName& variant : variants) {
      with_variant(variant, [&] {
        if (on_device.results() == expected) return;
        throw_error(ErrorKind::Device,
                    "{}: the variant '{}' gave a wrong {}; nothing is stored. Please send the "
                    "report of 'lockstep selftest'",
                    context_->info().name, variant.name, what);
      });
      contenders.emplace_back([&] {
        report(what);
        double seconds = 0;
        with_variant(variant, [&] { seconds = on_device.run(); });
        return seconds;
      });
    }
    const double once = seconds_now() - compile_seconds() - start;

    // Apart from the CPU's turns, during which a GPU would lower its clocks.
    const std::vector<double> seconds = median_seconds(contenders, (seconds_now() + deadline) / 2);
    const Contender cpus[] = {[&] { return on_cpu.run(); }, [&] { return on_one_thread.run(); }};
    const std::vector<double> cpu_seconds = median_seconds(cpus, deadline);

    size.items = items;
    for (std::size_t i = 0; i < variants.size(); ++i) {
      size.variants.push_back({variants[i].name, seconds[i]});
    }
    size.chosen = std::ranges::min(size.variants, {}, &TimedVariant::seconds).name;
    size.cpu_seconds = cpu_seconds[0];
    size.one_thread_seconds = cpu_seconds[1];
    return once;
  }

  const Device& device_;
  const TuneOptions& options_;
  const double end_ = seconds_now() + options_.seconds;
  const std::shared_ptr<runtime::Context> context_;
  const Device cpu_;
  const Device one_thread_;
  double step_ = 0;
};

}  // namespace
}  // namespace tuning

Tuning tune(const Device& device, const TuneOptions& options) {
  if (!(options.seconds > 0 && options.seconds <= tuning::kMostSeconds)) {
    throw_error(ErrorKind::InvalidArgument, "tune: seconds must be above 0 and at most {}, not {}",
                tuning::kMostSeconds, options.seconds);
  }
  Tuning measured = tuning::Tuner(device, options).measure();
  runtime::DeviceChooser& chooser = runtime::Access::chooser(device);
  if (chooser.resident()->is_cpu()) return measured;

  chooser.use_tuning(measured);
  try {
    measured.file = runtime::store_tuning(measured);
  } catch (const Error& error) {
    chooser.warn(fmt::format("the tuning is not stored: {}", error.what()));
  }
  return measured;
}

std::vector<std::vector<VariantName>> detail::variant_sets() {
  std::vector<std::vector<VariantName>> sets;
  for (const runtime::VariantInfo& info : runtime::kVariants) {
    const std::vector<runtime::Variant> siblings = variants_of(info.operation);
    const std::size_t place = std::ranges::find(siblings, info.variant) - siblings.begin();
    sets.resize(std::max(sets.size(), place + 1));
    sets[place].push_back({std::string(name_of(info.operation)), std::string(info.name)});
  }
  return sets;
}

void detail::with_variants(const Device& device, std::span<const VariantName> variants,
                           const std::function<void()>& work) {
  std::vector<runtime::Variant> forced;
  for (const VariantName& variant : variants) {
    forced.push_back(runtime::variant_named(variant.operation, variant.name));
  }
  const std::shared_ptr<runtime::Context> context = runtime::Access::chooser(device).resident();
  const runtime::ScopedVariants scope(context->variants(), forced);
  work();
}

}  // namespace lockstep
