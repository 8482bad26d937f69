/* Which files make up a trace, and of which format. A path is a file, a folder with a file for each rank, or the prefix
 * of a Chakra set. */
#pragma once

#include "base/error.h"

typedef enum { CS_TRACE_NONE, CS_TRACE_KINETO, CS_TRACE_CHAKRA, CS_TRACE_NSYS } CsTraceFormat;

typedef struct {
    char *path;
    CsTraceFormat format;
    int rank;       /* that its name gives, or -1 */
    gboolean named; /* by the user, and not found in a folder */
} CsTraceFile;

/* By a file's first bytes. A file that cannot be read, and a pipe, are of no format. */
CsTraceFormat cs_trace_format_of(const char *path);
CsTraceFormat cs_trace_format_of_bytes(const char *head, gsize length);

gboolean cs_trace_files_is_prefix(const char *path);

/* Whether a path is for cs_trace_files_find: a trace, a folder, or a prefix. */
gboolean cs_trace_files_exist(const char *path);

/* An array of CsTraceFile, in the order of the paths and then of the ranks. */
GArray *cs_trace_files_find(const char *const *paths, GError **error);
