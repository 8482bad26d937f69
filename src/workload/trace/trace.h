/* A recorded trace of any format, loaded with the `trace.*` keys. */
#pragma once

#include "workload/trace/chakra.h"
#include "workload/trace/files.h"
#include "workload/trace/matching.h"
#include "workload/trace/what_if.h"

typedef struct {
    CsProfile *profile; /* matched; or else */
    CsChakra *chakra;
    CsWhatIf what_if;
    char *name;
    GStrv paths;      /* absolute */
    guint64 checksum; /* of every file that was read */
} CsTrace;

/* `paths` are as files.h says. `settings` may be NULL. */
CsTrace *cs_trace_load(const char *const *paths, const GPtrArray *settings, gboolean has_topology, GPtrArray *warnings,
                       GError **error);

/* One file from memory, of whichever format its bytes are, with no what-if. */
CsTrace *cs_trace_parse(const char *name, const void *bytes, gsize length, GPtrArray *warnings, GError **error);
void cs_trace_free(CsTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsTrace, cs_trace_free)

/* The ranks of the job that is to be simulated, recorded or not. */
int cs_trace_world(const CsTrace *trace);

/* `gpu` is the topology's, and is used only if the trace has one. `notes` receives sentences on what was assumed. */
CsProgram *cs_trace_compile(const CsTrace *trace, const CsGpu *gpu, GPtrArray *notes, GError **error);

/* A collective that a profile measured: every rank of its group was recorded, and its size is known. */
typedef struct {
    CsCall call;
    CsSpan ranks; /* ascending; they belong to the trace */
    gint64 ns;    /* the least across the ranks, so without the wait for peers */
} CsMeasuredCollective;

/* An array of those, in the order in which they ended. `left_out` receives how many others there are. */
GArray *cs_trace_list_collectives(const CsTrace *trace, int *left_out);
