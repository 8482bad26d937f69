/* Many lists of int in two flat arrays: the adjacency form of every graph here. Built once, in linear time. */
#pragma once

#include <glib.h>

typedef struct {
    int from, to;
} CsPair;

typedef struct {
    int *start; /* list i is items[start[i]] up to items[start[i + 1]] */
    int *items;
} CsLists;

typedef struct {
    const int *items;
    int length;
} CsSpan;

static inline GArray *cs_pairs_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(CsPair));
}

static inline void cs_pairs_add(GArray *pairs, int from, int to)
{
    CsPair pair = {from, to};
    g_array_append_val(pairs, pair);
}

#define CS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int cs_ints_compare(gconstpointer a, gconstpointer b);
int cs_pairs_compare(gconstpointer a, gconstpointer b);

static inline GArray *cs_ints_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(int));
}

static inline void cs_ints_add(GArray *ints, int value)
{
    g_array_append_val(ints, value);
}

static inline CsSpan cs_ints_span(const GArray *ints)
{
    return (CsSpan){(const int *)(gconstpointer)ints->data, (int)ints->len};
}

/* The index of a value in an ascending span, or -1. */
int cs_span_find(CsSpan span, int value);

/* An array of `count` ints that are all `value`. */
int *cs_ints_filled(int count, int value);

/* For each `from` below `count`, its `to`s in the order of the pairs; or the other way round. */
CsLists cs_lists_forward(int count, const GArray *pairs);
CsLists cs_lists_backward(int count, const GArray *pairs);
void cs_lists_clear(CsLists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsLists, cs_lists_clear)

static inline CsSpan cs_lists_get(const CsLists *lists, int index)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): lists that have an index to get are filled in
    return (CsSpan){lists->items + lists->start[index], lists->start[index + 1] - lists->start[index]};
}

/* Runs the statement after it with `int name` set to each item of a span. `break` and `continue` work. */
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define CS_EACH(name, span)                                                                                            \
    for (CsSpan name##_rest = (span); name##_rest.length >= 0; name##_rest.length = -1)                                \
        for (int name; name##_rest.length-- > 0 && ((name) = *name##_rest.items++, TRUE);)
// NOLINTEND(bugprone-macro-parentheses)
