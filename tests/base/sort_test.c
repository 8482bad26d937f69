#include "base/sort.h"
#include "support.h"

START_TEST(sorts_stably_at_every_size_and_range)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (guint bits = 1; bits < 63; bits += 6) {
        for (gsize count = 1; count < 5000; count *= 7) {
            g_autofree CsKeyed *items = g_new(CsKeyed, count);
            g_autofree gint64 *keys = g_new(gint64, count);
            for (gsize i = 0; i < count; i++) {
                keys[i] = (gint64)(((guint64)g_rand_int(random) << 32U | g_rand_int(random)) >> (64 - bits));
                items[i] = (CsKeyed){keys[i], (gint64)i};
            }
            cs_sort_keyed(items, count);
            gboolean right = TRUE;
            for (gsize i = 0; i < count; i++)
                right = right && items[i].key == keys[items[i].value] &&
                        (!i || items[i - 1].key < items[i].key ||
                         (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
            ck_assert_msg(right, "%zu keys of %u bits", count, bits);
        }
    }
}
END_TEST

void sort_tests(Suite *suite)
{
    add_unit_tests(suite, sorts_stably_at_every_size_and_range);
}
