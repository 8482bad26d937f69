#include "base/lists.h"

int *cs_ints_filled(int count, int value)
{
    int *ints = g_new(int, count + 1);
    for (int i = 0; i <= count; i++)
        ints[i] = value;
    return ints;
}

static CsLists build(int count, const GArray *pairs, gboolean backward)
{
    CsLists lists = {g_new0(int, count + 2), g_new(int, pairs->len + 1)};
    for (guint i = 0; i < pairs->len; i++) {
        CsPair pair = g_array_index(pairs, CsPair, i);
        lists.start[(backward ? pair.to : pair.from) + 2]++;
    }
    for (int i = 2; i < count + 2; i++)
        lists.start[i] += lists.start[i - 1];
    for (guint i = 0; i < pairs->len; i++) {
        CsPair pair = g_array_index(pairs, CsPair, i);
        lists.items[lists.start[(backward ? pair.to : pair.from) + 1]++] = backward ? pair.from : pair.to;
    }
    return lists;
}

CsLists cs_lists_forward(int count, const GArray *pairs)
{
    return build(count, pairs, FALSE);
}

CsLists cs_lists_backward(int count, const GArray *pairs)
{
    return build(count, pairs, TRUE);
}

void cs_lists_clear(CsLists *lists)
{
    g_clear_pointer(&lists->start, g_free);
    g_clear_pointer(&lists->items, g_free);
}

int cs_ints_compare(gconstpointer a, gconstpointer b)
{
    return CS_COMPARE(*(const int *)a, *(const int *)b);
}

int cs_pairs_compare(gconstpointer a, gconstpointer b)
{
    const CsPair *x = a, *y = b;
    return x->from != y->from ? CS_COMPARE(x->from, y->from) : CS_COMPARE(x->to, y->to);
}

int cs_span_find(CsSpan span, int value)
{
    for (int low = 0, high = span.length; low < high;) {
        int middle = low + (high - low) / 2;
        if (span.items[middle] == value)
            return middle;
        if (span.items[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}
