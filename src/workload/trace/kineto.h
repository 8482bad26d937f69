/* The PyTorch profiler's JSON, of any vintage. It is parsed as a stream, so memory follows the GPU ops and runtime
 * calls alone. JSON that is not valid is read a second time through repair.h. */
#pragma once

#include "workload/trace/input.h"
#include "workload/trace/profile.h"

/* The longest string or number. */
#define CS_MOST_JSON_TOKEN_BYTES (1 << 24)

/* Adds the file's ranks. `rank` is for a file that names none itself, and may be CS_NONE. */
gboolean cs_kineto_read(CsProfile *profile, CsInput *input, int rank, GPtrArray *warnings, GError **error);
