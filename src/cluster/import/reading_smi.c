/* The matrix that `nvidia-smi topo -m` prints. */
#include "cluster/import/reading.h"

#include <string.h>

#include "base/text.h"

/* Splits a line at white space, without the header's underline codes. */
static GStrv split_cells(const char *line)
{
    g_auto(GStrv) parts = g_regex_split_simple("(?:\\s|\x1b?\\[\\d*m)+", line, 0, 0);
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(cells, *part);
    return g_strv_builder_end(cells);
}

static gboolean is_gpu(const char *cell)
{
    return cell && g_str_has_prefix(cell, "GPU") && g_ascii_isdigit(cell[3]);
}

static void read_first_row(char **row, int devices, CsReading *reading)
{
    int total = 0, most = 0, linked = 0;
    reading->gpus_per_switch = 1;
    for (int i = 1; i < reading->gpus; i++) {
        gint64 links = g_str_has_prefix(row[i], "NV") ? g_ascii_strtoll(row[i] + 2, NULL, 10) : 0;
        links = CLAMP(links, 0, 1024);
        total += (int)links;
        most = MAX(most, (int)links);
        linked += links > 0;
        reading->gpus_per_switch += !strcmp(row[i], "PIX") || !strcmp(row[i], "PXB");
    }
    /* Behind a switch, every pair shows all of a GPU's links. No GPU has more than 18, so on fewer than 8 GPUs a
     * uniform matrix is a mesh unless its row adds up to more. */
    gboolean uniform = linked == reading->gpus - 1 && total == most * linked;
    gboolean switched = linked && uniform && (reading->gpus >= 8 || total > 18);
    /* A bridge between pairs leaves the group as a whole on PCIe. */
    gboolean joined = linked >= MIN(2, reading->gpus - 1) && linked;
    reading->nvlinks = switched ? most : total;
    reading->interconnect = switched ? CS_INTERCONNECT_NVSWITCH
                            : joined ? CS_INTERCONNECT_NVLINK
                                     : CS_INTERCONNECT_PCIE;
    if (joined)
        reading->gpus_per_switch = CS_UNSAID; /* NVLink hides the PCIe path */
    reading->nics_on_cpu = devices > reading->gpus ? TRUE : CS_UNSAID;
}

static gboolean read_row(char **cells, int devices, int index, CsReading *reading, GHashTable *affinities)
{
    if ((int)g_strv_length(cells) <= devices)
        return FALSE;
    if (!index)
        read_first_row(cells + 1, devices, reading);
    for (int i = reading->gpus; i < devices; i++)
        if (!strcmp(cells[i + 1], "PIX") || !strcmp(cells[i + 1], "PXB"))
            reading->nics_on_cpu = FALSE;
    if (cells[devices + 1] && g_ascii_isdigit(cells[devices + 1][0]))
        g_hash_table_add(affinities, g_strdup(cells[devices + 1]));
    return TRUE;
}

gboolean cs_reading_parse_smi(const char *text, CsReading *reading, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GHashTable) affinities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int devices = 0, rows = 0, number = 0;
    char *rest = copy;
    for (char *line; (line = cs_text_next_line(&rest)) && (!devices || rows < reading->gpus);) {
        g_auto(GStrv) cells = split_cells(line);
        number++;
        if (!is_gpu(cells[0]))
            continue;
        if (devices && !read_row(cells, devices, rows++, reading, affinities))
            return cs_fail(error, "line %d: the row of %s has fewer than %d cells", number, cells[0], devices);
        if (rows)
            continue;
        if (g_strv_contains((const char *const *)cells, "X"))
            return cs_fail(error, "line %d: the matrix has no header line", number);
        for (reading->gpus = 0; cells[devices] && strcmp(cells[devices], "CPU") != 0; devices++)
            reading->gpus += is_gpu(cells[devices]);
    }
    if (!devices || rows < reading->gpus)
        return cs_fail(error, "the matrix has %d of its %d GPU rows; is it cut short?", rows, MAX(1, reading->gpus));
    reading->nics = devices - reading->gpus;
    reading->numa_nodes = g_hash_table_size(affinities) ? (int)g_hash_table_size(affinities) : CS_UNSAID;
    return TRUE;
}
