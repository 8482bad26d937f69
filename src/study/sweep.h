/* A sweep is every combination of the values on its axes. The last axis changes fastest. */
#pragma once

#include "study/runner.h"

/* One key, or several that move together. */
typedef struct {
    GStrv keys;
    GPtrArray *values; /* for each step, one for each key */
    char *origin;      /* where it was written */
    gboolean yields;   /* to a later axis with one of its keys */
} CsAxis;

typedef struct {
    GPtrArray *axes;
} CsSweep;

CsSweep *cs_sweep_new(void);
void cs_sweep_free(CsSweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsSweep, cs_sweep_free)

/* `keys` is KEY or KEY,KEY,... and `values` what values.h reads; with several keys, a list of lists. */
gboolean cs_sweep_add(CsSweep *sweep, const char *keys, const CsDoc *values, const char *origin, gboolean yields,
                      GError **error);

/* KEYS=VALUES, as --vary has it. */
gboolean cs_sweep_parse(CsSweep *sweep, const char *text, GError **error);

/* The axis that has a key, or NULL. */
const CsAxis *cs_sweep_find(const CsSweep *sweep, const char *key);

/* The study, with the points of the spec's share not yet done. It is an error if no point at all can be loaded. */
CsStudy *cs_sweep_start(const CsSweep *sweep, const CsRunner *runner, CsShare share, const char *name, GError **error);
