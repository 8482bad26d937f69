/* Collective estimates over sizes, in the manner of nccl-tests. */
#pragma once

#include "cost/estimator.h"
#include "report/render.h"

/* `sizes` holds gint64; the rest of `call` is the same for each. */
gboolean cs_report_estimates(GString *out, const CsCommunicator *comm, CsCall call, const GArray *sizes,
                             CsFormat format, gboolean explain, GError **error);

/* "all_reduce on 16 ranks, 8 on each of 2 nodes of dgx-h100, estimator fitted" */
char *cs_report_estimate_title(const CsCommunicator *comm, CsCollective collective);

/* In GB/s, as nccl-tests defines it; NAN if the call takes no time. */
double cs_report_bus_bandwidth(const CsCommunicator *comm, const CsCall *call, double time_us);
