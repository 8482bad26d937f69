/* What a rank's CPU calls say of who waits for whom.
 *
 * Where the trace records synchronisation, the edges are exact. Elsewhere a collective waits for the last other op that
 * its thread launched; a stream-wait call makes the thread's next op wait for an outstanding collective; and a
 * synchronising call waits for the streams that it can concern. An edge that the recorded times contradict is left out.
 * One pass over the calls. */
#pragma once

#include "workload/trace/profile.h"

/* An op that starts this soon after another's end is taken to have waited for it. */
enum { CS_PROMPT_NS = 30000 };

typedef struct {
    CsLists launched;    /* by call: its ops */
    CsLists by_op;       /* the ops that each op waits for */
    CsLists by_call;     /* the ops that each call waits for before it returns */
    int exact, inferred; /* how many of the waits between streams are of either kind */
} CsAwaited;

CsAwaited cs_awaited_find(const CsProfileRank *rank);
void cs_awaited_clear(CsAwaited *awaited);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsAwaited, cs_awaited_clear)
