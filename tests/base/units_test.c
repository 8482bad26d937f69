#include "support.h"

#include "base/names.h"
#include "base/units.h"

START_TEST(reads_sizes)
{
    const struct {
        const char *text;
        gint64 bytes;
    } good[] = {{"4096", 4096},      {"8K", 8192},      {"1.5 GB", 1500000000}, {"80 GiB", 80 * CS_GIB},
                {"1e9", 1000000000}, {"16_384", 16384}, {"64mib", 64 * CS_MIB}, {"0", 0},
                {"3 B", 3}};
    for (gsize i = 0; i < G_N_ELEMENTS(good); i++) {
        gint64 bytes;
        ck_assert(cs_units_parse_size(good[i].text, &bytes, NULL));
        ck_assert_int_eq(bytes, good[i].bytes);
    }
    const char *bad[] = {"", "-1", "1.5", "8 Gb", "1,5 GB", "inf", "nan", "1e30", "4 cats", "0x10"};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_msg(!cs_units_parse_size(bad[i], &(gint64){0}, NULL), "%s", bad[i]);
}
END_TEST

START_TEST(tells_bits_from_bytes)
{
    const char *same[] = {"400 Gb/s", "50 GB/s", "400Gbps", "400 gbps", "400 Gbit/s", "50GBps", "0.4 Tb/s", "5e10 B/s"};
    for (gsize i = 0; i < G_N_ELEMENTS(same); i++) {
        double rate;
        ck_assert(cs_units_parse_rate(same[i], &rate, NULL));
        assert_near(rate, 50e9, 1e-12);
    }
    const char *bad[] = {"400", "400G", "400 gb/s", "400 GB/S", "0 Gb/s", "-1 Gb/s", "50 GB"};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_msg(!cs_units_parse_rate(bad[i], &(double){0}, NULL), "%s", bad[i]);
}
END_TEST

START_TEST(keeps_times_exact)
{
    gint64 ns;
    ck_assert(cs_units_parse_time("2.147484 s", &ns, NULL));
    ck_assert_int_eq(ns, 2147484000);
    ck_assert(cs_units_parse_time("1.5µs", &ns, NULL));
    ck_assert_int_eq(ns, 1500);
    ck_assert(!cs_units_parse_time("4", &ns, NULL));
    ck_assert_str_eq(format("%s %s %s", cs_units_microseconds(1500).text, cs_units_microseconds(100000).text,
                            cs_units_microseconds(0).text),
                     "1.5 100 0");
}
END_TEST

START_TEST(expands_ranges)
{
    g_autoptr(GArray) sizes = cs_units_parse_sizes("3,1K..4K", NULL);
    ck_assert_int_eq(sizes->len, 4);
    ck_assert_int_eq(g_array_index(sizes, gint64, 3), 4096);
    ck_assert(!cs_units_parse_sizes("4K..1K", NULL) && !cs_units_parse_sizes("1,000", NULL) &&
              !cs_units_parse_sizes("1K,", NULL));
}
END_TEST

START_TEST(suggests_the_nearest_name)
{
    const char *names[] = {"nodes", "nic_bandwidth", "nics", NULL};
    g_autofree char *swapped = cs_names_advise(names, "ndoes"), *part = cs_names_advise(names, "bandwidth");
    g_autofree char *far = cs_names_advise(names, "zebra");
    assert_contains(swapped, "\"nodes\"");
    assert_contains(part, "\"nic_bandwidth\"");
    assert_contains(far, "choose from nodes, nic_bandwidth, nics");
}
END_TEST

void units_tests(Suite *suite)
{
    add_unit_tests(suite, reads_sizes, tells_bits_from_bytes, keeps_times_exact, expands_ranges,
                   suggests_the_nearest_name);
}
