/* Small traces, made by the tests. Times are microseconds. Each maker is spent once it is saved. */
#pragma once

#include <stdio.h>

#include "support.h"

typedef struct {
    GString *events;
    int correlation;
    int thread;
    gint64 clock; /* added to every time */
} MadeProfile;

enum { NO_LAUNCH = -1 };

MadeProfile made_profile(void);

/* `args` are JSON keys and values, each with a comma after it. */
void made_event(MadeProfile *profile, const char *category, const char *name, int tid, gint64 start, gint64 duration,
                const char *args);

/* Returns its correlation. */
int made_call(MadeProfile *profile, const char *name, gint64 start, gint64 duration);

/* A kernel, with a launch call of 2 us. */
void made_kernel(MadeProfile *profile, gint64 launch, const char *name, int stream, gint64 start, gint64 duration,
                 const char *args);

/* An NCCL all-reduce of that many bytes on stream 20, in a group such as "[0, 1]". */
void made_all_reduce(MadeProfile *profile, gint64 launch, gint64 start, gint64 duration, gint64 bytes,
                     const char *group);

const char *made_profile_save(MadeProfile *profile, const char *path, int rank, int world);

typedef enum { NODE_METADATA = 1, NODE_COMPUTE = 4, NODE_SEND, NODE_RECV, NODE_COLLECTIVE } NodeType;

GString *made_chakra(void);

/* `keys` is a list such as "after=1 after=2 ctrl=0 comm_size=1024 pg_name=tp": data and control dependencies, and
 * attributes. */
void made_node(GString *chakra, int id, NodeType type, const char *name, int duration, const char *keys);
const char *made_chakra_save(GString *chakra, const char *path);

const char *write_bytes(const char *path, const char *bytes, gsize length);
const char *write_gzip(const char *path, const char *mode, const char *bytes, gsize length);

/* The first result of `simulate`, not stored. */
const CsDoc *replay(const char *arguments);

/* All the notes of a result or an inspection. */
const char *notes_of(const CsDoc *doc);
