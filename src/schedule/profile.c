#include "schedule/profile.h"

#include "base/arith.h"

static void refresh(CsProfile *profile, gsize node)
{
    profile->highest[node] = MAX(profile->highest[2 * node], profile->highest[2 * node + 1]) + profile->added[node];
}

CsProfile cs_profile_new(const gint64 *values, int count)
{
    int leaves = 1 << (cs_log2(count + 1) + 1);
    CsProfile profile = {leaves, g_new0(gint64, 2 * (gsize)leaves), g_new0(gint64, 2 * (gsize)leaves)};
    for (int i = 0; i < count; i++)
        profile.highest[leaves + i + 1] = values[i]; /* a spare leaf on each side bounds every range */
    for (int node = leaves - 1; node > 0; node--)
        refresh(&profile, (gsize)node);
    return profile;
}

void cs_profile_clear(CsProfile *profile)
{
    g_clear_pointer(&profile->highest, g_free);
    g_clear_pointer(&profile->added, g_free);
}

static void add_to_node(CsProfile *profile, gsize node, gint64 amount)
{
    profile->highest[node] += amount;
    profile->added[node] += amount;
}

void cs_profile_add(CsProfile *profile, int first, int past, gint64 amount)
{
    if (first >= past || !amount)
        return;
    gsize left = (gsize)profile->leaves + (gsize)first, right = (gsize)profile->leaves + (gsize)past + 1;
    while (left > 1) {
        if (left / 2 != right / 2 && left % 2 == 0)
            add_to_node(profile, left + 1, amount);
        if (left / 2 != right / 2 && right % 2 == 1)
            add_to_node(profile, right - 1, amount);
        refresh(profile, left /= 2);
        refresh(profile, right /= 2);
    }
}

gint64 cs_profile_max(const CsProfile *profile, int first, int past)
{
    gint64 from_left = -CS_TOO_LARGE, from_right = -CS_TOO_LARGE;
    gsize left = (gsize)profile->leaves + (gsize)first, right = (gsize)profile->leaves + (gsize)past + 1;
    while (first < past && left > 1) {
        if (left / 2 != right / 2 && left % 2 == 0)
            from_left = MAX(from_left, profile->highest[left + 1]);
        if (left / 2 != right / 2 && right % 2 == 1)
            from_right = MAX(from_right, profile->highest[right - 1]);
        from_left += profile->added[left /= 2];
        from_right += profile->added[right /= 2];
    }
    return MAX(from_left, from_right);
}
