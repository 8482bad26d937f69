#include "engine/intervals.h"

GArray *cs_intervals_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(CsInterval));
}

void cs_intervals_add(GArray *intervals, gint64 start, gint64 end)
{
    if (!intervals || start >= end)
        return;
    CsInterval interval = {{start, end}};
    if (intervals->len && g_array_index(intervals, CsInterval, intervals->len - 1).end == start)
        g_array_index(intervals, CsInterval, intervals->len - 1).end = end;
    else
        g_array_append_val(intervals, interval);
}

gint64 cs_intervals_merge(GArray *intervals)
{
    cs_sort_keyed((CsKeyed *)(gpointer)intervals->data, intervals->len);
    guint kept = 0;
    gint64 total = 0;
    for (guint i = 0; i < intervals->len; i++) {
        CsInterval next = g_array_index(intervals, CsInterval, i);
        CsInterval *last = kept ? &g_array_index(intervals, CsInterval, kept - 1) : NULL;
        if (last && next.start <= last->end) {
            total += MAX(0, next.end - last->end);
            last->end = MAX(last->end, next.end);
        } else {
            total += next.end - next.start;
            g_array_index(intervals, CsInterval, kept++) = next;
        }
    }
    g_array_set_size(intervals, kept);
    return total;
}

gint64 cs_intervals_uncovered(const GArray *set, gint64 start, gint64 end, GArray *out)
{
    guint low = 0, high = set->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(set, CsInterval, middle).end <= start)
            low = middle + 1;
        else
            high = middle;
    }
    gint64 total = 0;
    for (guint i = low; start < end; i++) {
        CsInterval cover = i < set->len ? g_array_index(set, CsInterval, i) : (CsInterval){{end, end}};
        total += MAX(0, MIN(cover.start, end) - start);
        cs_intervals_add(out, start, MIN(cover.start, end));
        start = cover.end;
    }
    return total;
}
