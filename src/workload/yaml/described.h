/* The front end for workloads that are described in YAML. It resolves `extends` and the settings, and hands the
 * document to the reader of its `kind`. */
#pragma once

#include "workload/workload.h"

gboolean cs_described_read(CsWorkload *workload, const GPtrArray *sources, const CsLoadContext *context,
                           GError **error);
