/* One event of a Kineto trace, as the values of the keys that matter, and what becomes of it in a profile. */
#pragma once

#include "workload/trace/profile.h"

typedef enum {
    CS_KEY_PHASE,
    CS_KEY_CATEGORY,
    CS_KEY_NAME,
    CS_KEY_PID,
    CS_KEY_TID,
    CS_KEY_START,
    CS_KEY_DURATION,
    CS_KEY_ARGS,
    /* Inside `args`. */
    CS_KEY_RANK,
    CS_KEY_CORRELATION,
    CS_KEY_DEVICE,
    CS_KEY_STREAM,
    CS_KEY_DIMS,
    CS_KEY_OLD_DIMS,
    CS_KEY_TYPES,
    CS_KEY_COLLECTIVE,
    CS_KEY_INPUTS,
    CS_KEY_OUTPUTS,
    CS_KEY_DTYPE,
    CS_KEY_GROUP,
    CS_KEY_GROUP_DESCRIPTION,
    CS_KEY_GROUP_RANKS,
    CS_KEY_GROUP_SIZE,
    CS_KEY_FIRST_RANK,
    CS_KEY_STRIDE,
    CS_KEY_SOURCE,
    CS_KEY_DESTINATION,
    CS_KEY_PRODUCER,
    CS_KEY_RECORD,
    CS_KEY_COUNT,
} CsKinetoKey;

typedef struct {
    guint32 present; /* a bit for each key */
    GString *values[CS_KEY_COUNT];
    gint64 elements; /* of the tensors under CS_KEY_DIMS, or CS_NONE */
} CsKinetoEvent;

/* Where the events of one file go. */
typedef struct {
    CsProfile *profile;
    GTree *processes; /* by the rank that a merged file gives its events, or else CS_NONE */
    gint64 untimed;   /* GPU ops that were left out for having no usable time */
} CsKinetoSink;

/* The key among those of an event, or of its `args`; CS_NONE if it does not matter. */
int cs_kineto_key(const char *text, gsize length, gboolean in_args);

/* Whether an event may matter, by its phase, category and name so far. */
gboolean cs_kineto_event_matters(const CsKinetoEvent *event);

gboolean cs_kineto_event_keep(const CsKinetoEvent *event, CsKinetoSink *sink, GError **error);

/* Reads a decimal number times 10^`places` exactly, to the nearest integer. It must be below CS_LATEST_TIMESTAMP. */
gboolean cs_kineto_parse_decimal(const char *text, int places, gint64 *value);
