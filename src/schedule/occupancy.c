#include "schedule/occupancy.h"

#include "base/arith.h"

static void refresh(CsOccupancy *occupancy, gsize node)
{
    occupancy->highest[node] =
        MAX(occupancy->highest[2 * node], occupancy->highest[2 * node + 1]) + occupancy->added[node];
}

CsOccupancy cs_occupancy_new(const gint64 *values, int count)
{
    int leaves = 1 << (cs_log2(count + 1) + 1);
    CsOccupancy occupancy = {leaves, g_new0(gint64, 2 * (gsize)leaves), g_new0(gint64, 2 * (gsize)leaves)};
    for (int i = 0; i < count; i++)
        occupancy.highest[leaves + i + 1] = values[i]; /* a spare leaf on each side bounds every range */
    for (int node = leaves - 1; node > 0; node--)
        refresh(&occupancy, (gsize)node);
    return occupancy;
}

void cs_occupancy_clear(CsOccupancy *occupancy)
{
    g_clear_pointer(&occupancy->highest, g_free);
    g_clear_pointer(&occupancy->added, g_free);
}

static void add_to_node(CsOccupancy *occupancy, gsize node, gint64 amount)
{
    occupancy->highest[node] += amount;
    occupancy->added[node] += amount;
}

void cs_occupancy_add(CsOccupancy *occupancy, int first, int past, gint64 amount)
{
    if (first >= past || !amount)
        return;
    gsize left = (gsize)occupancy->leaves + (gsize)first, right = (gsize)occupancy->leaves + (gsize)past + 1;
    while (left > 1) {
        if (left / 2 != right / 2 && left % 2 == 0)
            add_to_node(occupancy, left + 1, amount);
        if (left / 2 != right / 2 && right % 2 == 1)
            add_to_node(occupancy, right - 1, amount);
        refresh(occupancy, left /= 2);
        refresh(occupancy, right /= 2);
    }
}

gint64 cs_occupancy_max(const CsOccupancy *occupancy, int first, int past)
{
    gint64 from_left = -CS_TOO_LARGE, from_right = -CS_TOO_LARGE;
    gsize left = (gsize)occupancy->leaves + (gsize)first, right = (gsize)occupancy->leaves + (gsize)past + 1;
    while (first < past && left > 1) {
        if (left / 2 != right / 2 && left % 2 == 0)
            from_left = MAX(from_left, occupancy->highest[left + 1]);
        if (left / 2 != right / 2 && right % 2 == 1)
            from_right = MAX(from_right, occupancy->highest[right - 1]);
        from_left += occupancy->added[left /= 2];
        from_right += occupancy->added[right /= 2];
    }
    return MAX(from_left, from_right);
}
