/* The Python in a printed graph, as far as it is needed. Nothing here recurses. */
#pragma once

#include "graph/graph.h"

typedef struct {
    int number;
    char *text; /* without its log prefix, indentation and comment */
} CsFxLine;

/* A `def forward`, from its header to its `return`. */
typedef struct {
    const char *file;
    GArray *lines;
} CsFxFunction;

/* Appends a CsFxFunction for each graph in the text, which is cut up in place. Subgraphs are passed over, and so
 * is all that a log holds from other ranks or other stages of the compiler than its first graph's. */
gboolean cs_fx_text_split(char *text, const char *file, GArray *functions, GPtrArray *warnings, GError **error);

/* The first of `stops` outside quotes and brackets, or the end of the text. */
char *cs_fx_text_find(char *text, const char *stops);

/* Cuts the next comma-separated item off `*cursor`. NULL at the end. */
char *cs_fx_text_next_item(char **cursor);

/* Reads `"bf16[4, 8][8, 1]cuda:0"` into the node. Any other annotation leaves it without a type. */
gboolean cs_fx_text_read_type(const char *text, CsArena *arena, CsNode *node, GError **error);

/* The whole numbers in an argument, with True and False as 1 and 0. */
CsAttr cs_fx_text_read_attr(const char *key, const char *text, CsArena *arena);

/* Finds the next variable in an expression: not a keyword argument, a function, an attribute or a constant.
 * Returns its length, or 0 at the end. */
gsize cs_fx_text_next_variable(const char **cursor);
