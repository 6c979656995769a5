// What `tune` measured, in one file for each device, driver and build. It is only a cache.
#pragma once

#include <string>
#include <vector>

#include "lockstep/tune.h"
#include "runtime/choice/variants.h"

namespace lockstep::runtime {

// A digest of the version and all the kernels. The build writes it.
extern const char* const kBuildDigest;

// Returns the file's name, or throws if it cannot be written.
std::string store_tuning(const Tuning& tuning);

// This build's. A file that cannot be read, or that makes no sense, is passed over.
std::vector<Tuning> stored_tunings();

// Devices of one model under one driver share a tuning, whatever their numbers.
bool is_for(const Tuning& tuning, const DeviceInfo& device);

std::vector<Winner> winners_of(const Tuning& tuning);

}  // namespace lockstep::runtime
