/* Mends, as a stream, the invalid JSON that Kineto is known to write: quotes, backslashes and control characters in
 * strings, bare words such as N/A, blank values, and commas too many or too few. What cannot be a value becomes null.
 */
#pragma once

#include <glib.h>

enum {
    CS_MOST_JSON_DEPTH = 64,
    CS_REPAIR_LOOKAHEAD = 4096,
};

/* Starts zeroed. */
typedef struct {
    int depth;
    char open[CS_MOST_JSON_DEPTH + 1]; /* the bracket of each level, from 1 */
    char last;                         /* `:`, `k` for a key, `v` for a value, or else at the start of a level */
    gboolean in_string, raw;           /* `raw`: this string's backslashes are no escapes */
    int commas;                        /* since the last token */
    gint64 repairs;
} CsRepair;

/* Appends the mended form of `text` to `out`, and returns how much it took. Unless this is the `last` of the text, it
 * leaves CS_REPAIR_LOOKAHEAD bytes or so, to be given again. */
gsize cs_repair_run(CsRepair *repair, const char *text, gsize length, gboolean last, GString *out);
