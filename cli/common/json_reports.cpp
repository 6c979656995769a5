#include "common/json_reports.h"

#include <map>
#include <nlohmann/json.hpp>

namespace lockstep::cli {

using OrderedJson = nlohmann::ordered_json;

std::string devices_as_json(std::span<const DeviceInfo> devices) {
  OrderedJson list = OrderedJson::array();
  for (const DeviceInfo& device : devices) {
    list.push_back({{"name", device.name},
                    {"usable", device.problem.empty()},
                    {"reason", device.problem},
                    {"description", device.description},
                    {"software", device.software},
                    {"wave_size", device.wave_size},
                    {"memory_bytes", device.memory_bytes}});
  }
  return list.dump(2, ' ', true, OrderedJson::error_handler_t::replace);
}

std::string stats_as_json(const Device& device, double total_seconds) {
  const Stats stats = device.stats();
  OrderedJson stages = OrderedJson::object();
  for (const StageTime& stage : stats.stages) stages[stage.name] = stage.seconds;
  std::map<std::string, std::string> variants;
  for (const VariantName& variant : stats.variants) {
    std::string& names = variants[variant.operation];
    names += (names.empty() ? "" : ",") + variant.name;
  }
  return OrderedJson{{"device", stats.device},
                     {"threads", device.threads()},
                     {"dispatches", stats.dispatches},
                     {"submits", stats.submits},
                     {"allocations", stats.allocations},
                     {"bytes_uploaded", stats.bytes_uploaded},
                     {"bytes_downloaded", stats.bytes_downloaded},
                     {"variants", variants},
                     {"stage_seconds", stages},
                     {"total_seconds", total_seconds}}
      .dump();
}

}  // namespace lockstep::cli
