// The steps that run as dialect code on every device, for the host code that starts them.
#pragma once

#include "algorithms/columns/data.h"
#include "algorithms/columns/kernels/code_steps.h"
#include "algorithms/columns/kernels/finish_step.h"
#include "algorithms/columns/kernels/join_steps.h"
#include "algorithms/columns/kernels/row_steps.h"
#include "algorithms/columns/kernels/string_steps.h"
#include "generated/columns_kernels.h"
