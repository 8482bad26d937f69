/* A stable sort of (key, value) pairs by their keys, which are not negative. A radix sort: linear in the pairs, and one
 * pass if they are in order already. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 key, value;
} CsKeyed;

void cs_sort_keyed(CsKeyed *items, gsize count);
