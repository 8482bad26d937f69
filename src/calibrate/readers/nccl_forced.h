/* What NCCL_ALGO and NCCL_PROTO were for each run of a log, from the commands and labels that its script echoed and
 * from NCCL's own notes. */
#pragma once

#include "calibrate/readers/nccl_words.h"
#include "calibrate/readers/readers.h"

/* It starts as zeros. */
typedef struct {
    CsSetup now, exported; /* their algorithms and protocols */
    gboolean labelled;     /* `now` holds for later runs too, until the next label */
    gboolean used;         /* a run has ended since it was set */
} CsNcclForced;

/* Whether the script sets a variable at this word, which ends the run before. NCCL's notes fall inside their run. */
gboolean cs_nccl_forced_opens_run(const GPtrArray *words, guint at);

void cs_nccl_forced_read(CsNcclForced *forced, const GPtrArray *words, guint at, const CsMeasuredText *source,
                         int line);

/* The word is the program of a command line, whose variables are for that run alone. */
void cs_nccl_forced_see_command(CsNcclForced *forced, const GPtrArray *words, guint at);

void cs_nccl_forced_end_run(CsNcclForced *forced);
