#pragma once

#include "runtime/recorder.h"

namespace lockstep::copying {

// Records a copy of 32-bit integers into 64-bit ones, on either kind of device.
void record_widen(runtime::Recorder& recorder, runtime::Region from, runtime::Region to,
                  runtime::DeviceCount count, bool is_signed);

}  // namespace lockstep::copying
