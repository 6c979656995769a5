#include "support/faulty_gpu.h"

#include <cstring>

#include "runtime/access.h"
#include "runtime/errors.h"
#include "simulator/simulator.h"

namespace lockstep::testing {
namespace {

using namespace runtime;

class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(const Fault& fault) : fault_(fault) { fail_if(Fault::Open, "open"); }

  std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement) override {
    if (fault_ == Fault::Allocate) throw Error(ErrorKind::OutOfMemory, "injected allocate fault");
    return sound_->allocate(bytes, placement);
  }

  std::unique_ptr<Memory> wrap(void* memory, std::size_t bytes) override {
    return sound_->wrap(memory, bytes);
  }

  void compile(const KernelCode& /*kernel*/) override { fail_if(Fault::Compile, "compile"); }

  // The work is done before the failure, as when a device is lost at the last moment.
  bool execute(std::span<const Command> commands, std::span<double> seconds) override {
    const bool is_timed = sound_->execute(commands, seconds);
    fail_if(Fault::Submit, "submit");
    if (fault_ == Fault::WrongAnswer) flip_a_bit_of_the_largest_copy(commands, 1);
    if (fault_ == Fault::WrongLongAnswer) flip_a_bit_of_the_largest_copy(commands, 4096);
    return is_timed;
  }

  void start_copy(std::size_t slot, const CopyCommand& copy) override {
    const bool is_download = copy.to.memory->host() != nullptr;
    if (is_download && copy.from.offset != 0) fail_if(Fault::Download, "download");
    fail_if(Fault::Submit, "submit");
    sound_->start_copy(slot, copy);
  }

 private:
  void fail_if(Fault fault, const char* name) const {
    if (fault_ == fault) throw_error(ErrorKind::Device, "injected {} fault", name);
  }

  static void flip_a_bit_of_the_largest_copy(std::span<const Command> commands,
                                             std::size_t least_bytes) {
    Region largest;
    for (const Command& command : commands) {
      const auto* copy = std::get_if<CopyCommand>(&command);
      if (copy == nullptr || copy->to.memory->host() == nullptr) continue;
      if (copy->to.size > largest.size) largest = copy->to;
    }
    if (largest.size >= least_bytes) largest.host<u8>()[largest.size / 2] ^= 1;
  }

  const Fault& fault_;
  std::unique_ptr<Backend> sound_ = simulator::make_candidate({}).open();
};

std::vector<Driver> drivers_of(FaultyMachine& machine) {
  Candidate gpu = simulator::make_candidate({});
  gpu.info.name = "gpu:0";
  gpu.info.software = machine.software;
  gpu.open = [&machine] {
    ++machine.opens;
    return std::make_unique<FaultyBackend>(machine.fault);
  };
  const auto absent = []() -> std::vector<Candidate> {
    throw Error(ErrorKind::Device, "no driver");
  };
  return {{"absent", absent}, {"gpu", [gpu] { return std::vector{gpu}; }}};
}

}  // namespace

Device FaultyMachine::open(std::string_view name) {
  const DeviceOptions options{
      .threads = 1, .on_warning = [this](std::string_view text) { warnings.emplace_back(text); }};
  return Access::device(std::make_shared<DeviceChooser>(name, options, drivers_of(*this)));
}

std::vector<DeviceInfo> FaultyMachine::list() { return list_devices(drivers_of(*this)); }

}  // namespace lockstep::testing
