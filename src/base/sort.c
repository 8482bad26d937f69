#include "base/sort.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 200 };

static void sort_few(CsKeyed *items, gsize count)
{
    for (gsize i = 1; i < count; i++) {
        CsKeyed item = items[i];
        gsize at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const CsKeyed *from, CsKeyed *to, gsize count, guint shift)
{
    gsize start[DIGITS + 1] = {0};
    for (gsize i = 0; i < count; i++)
        start[((guint64)from[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        start[digit] += start[digit - 1];
    for (gsize i = 0; i < count; i++)
        to[start[((guint64)from[i].key >> shift) % DIGITS]++] = from[i];
}

void cs_sort_keyed(CsKeyed *items, gsize count)
{
    guint64 differing = 0;
    gboolean sorted = TRUE;
    for (gsize i = 1; i < count; i++) {
        differing |= (guint64)items[i].key ^ (guint64)items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;
    if (count <= FEW) {
        sort_few(items, count);
        return;
    }
    g_autofree CsKeyed *spare = g_new(CsKeyed, count);
    CsKeyed *from = items, *to = spare;
    for (guint shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        sort_by_digit(from, to, count, shift);
        to = from;
        from = to == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
