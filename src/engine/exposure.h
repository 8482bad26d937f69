/* Which communication a rank class is exposed to: the time in which it has started and no kernel runs. An instant that
 * several calls share goes to a collective before a send or a receive, which may be posted long ahead; then to the one
 * that started first. */
#pragma once

#include "engine/engine.h"

typedef struct {
    gint64 compute_ns, comm_ns, exposed_ns, peer_wait_ns;
    gint64 *by_task;
} CsExposure;

CsExposure cs_exposure_new(const CsRun *run, int class);
void cs_exposure_clear(CsExposure *exposure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsExposure, cs_exposure_clear)
