#pragma once

#include "lockstep/batch.h"
#include "lockstep/buffer.h"
#include "lockstep/dedup.h"
#include "lockstep/device.h"
#include "lockstep/error.h"
#include "lockstep/find.h"
#include "lockstep/interop.h"
#include "lockstep/lines.h"
#include "lockstep/quality.h"
#include "lockstep/scan.h"
#include "lockstep/sort.h"
#include "lockstep/top_k.h"
