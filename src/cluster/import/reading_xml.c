/* NCCL's topology XML: a full dump, or a vendor's skeleton of the PCI tree. */
#include "cluster/import/reading.h"

#include <string.h>

/* One open <pci> element. */
typedef struct {
    char *bus_id;
    int generation, gpus;
    gboolean is_gpu, is_nic;
} Device;

typedef struct {
    CsReading *reading;
    GArray *open;
    GHashTable *ports;
    char *first_host;
    int gpus, gpus_on_switch, links, skeleton_nics, nics_on_switch, cpus;
    gboolean has_gpu_details, in_first_gpu, other_host;
} Parser;

static const char *attribute(const char **names, const char **values, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (!strcmp(names[i], name))
            return values[i];
    return "";
}

static int number(const char *text)
{
    gint64 value = g_ascii_strtoll(text, NULL, 10);
    return (int)CLAMP(value, 0, 10000000);
}

static int generation_of(const char *link_speed)
{
    static const double speeds[] = {2.5, 5, 8, 16, 32, 64};
    for (int i = 0; i < (int)G_N_ELEMENTS(speeds); i++)
        if (g_ascii_strtod(link_speed, NULL) == speeds[i])
            return i + 1;
    return CS_UNSAID;
}

/* From the PCI id database, for the parts that have an id of their own. */
static const char *gpu_of_device(const char *id)
{
    static const char *const known[][2] = {{"0x20b0", "a100-sxm-40gb"},
                                           {"0x20b2", "a100-sxm-80gb"},
                                           {"0x2330", "h100-sxm"},
                                           {"0x2335", "h200"},
                                           {"0x2901", "b200"}};
    for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
        if (!g_ascii_strcasecmp(id, known[i][0]))
            return known[i][1];
    return NULL;
}

static Device *innermost(const Parser *parser, guint levels_up)
{
    return parser->open->len > levels_up ? &g_array_index(parser->open, Device, parser->open->len - 1 - levels_up)
                                         : NULL;
}

static void open_cpu(Parser *parser, const char **names, const char **values)
{
    /* A dump of an NVLink domain holds several hosts; the first stands for all. */
    const char *host = attribute(names, values, "host_hash"), *vendor = attribute(names, values, "vendor");
    if (!parser->first_host)
        parser->first_host = g_strdup(host);
    parser->other_host = strcmp(host, parser->first_host) != 0;
    parser->cpus += !parser->other_host;
    if (!strcmp(attribute(names, values, "arch"), "arm64"))
        parser->reading->cpu = CS_CPU_ARM;
    else if (*vendor)
        parser->reading->cpu = strcmp(vendor, "AuthenticAMD") ? CS_CPU_INTEL : CS_CPU_AMD;
}

static void open_pci(Parser *parser, const char **names, const char **values)
{
    const char *class = attribute(names, values, "class");
    Device device = {g_strdup(attribute(names, values, "busid")), generation_of(attribute(names, values, "link_speed")),
                     .is_gpu = g_str_has_prefix(class, "0x03"), .is_nic = g_str_has_prefix(class, "0x02")};
    Device *above = innermost(parser, 0);
    parser->skeleton_nics += device.is_nic;
    parser->nics_on_switch += device.is_nic && above;
    if (device.is_gpu) {
        parser->in_first_gpu = ++parser->gpus == 1;
        parser->gpus_on_switch = MAX(parser->gpus_on_switch, above ? above->gpus + 1 : 1);
        if (above)
            above->gpus++;
        parser->reading->pcie_gen = MAX(parser->reading->pcie_gen, device.generation);
        parser->reading->gpu = gpu_of_device(attribute(names, values, "device"));
    }
    g_array_append_val(parser->open, device);
}

static void add_nvlink(Parser *parser, const char **names, const char **values)
{
    const char *class = attribute(names, values, "tclass");
    const Device *gpu = innermost(parser, 0);
    if (!parser->in_first_gpu || !gpu || !g_ascii_strcasecmp(attribute(names, values, "target"), gpu->bus_id) ||
        !strcmp(class, "0x068001"))
        return;
    parser->links = MIN(parser->links + number(attribute(names, values, "count")), 1000000);
    parser->reading->interconnect = g_str_has_prefix(class, "0x03") ? CS_INTERCONNECT_NVLINK : CS_INTERCONNECT_NVSWITCH;
}

/* Only the fastest ports count: a slower one is for storage or management. */
static void add_port(Parser *parser, const char **names, const char **values)
{
    int megabits = number(attribute(names, values, "speed"));
    double bandwidth = (megabits ? megabits : 10000) * 1e6 / 8;
    if (!*attribute(names, values, "dev") || !strcmp(attribute(names, values, "net"), "0") ||
        bandwidth < parser->reading->nic_bandwidth)
        return;
    if (bandwidth > parser->reading->nic_bandwidth)
        g_hash_table_remove_all(parser->ports);
    parser->reading->nic_bandwidth = bandwidth;
    parser->reading->nics_on_cpu = !innermost(parser, 1);
    g_hash_table_add(parser->ports, g_strdup(attribute(names, values, "dev")));
}

static void start_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *element, const char **names,
                          const char **values, gpointer data, GError **error G_GNUC_UNUSED)
{
    Parser *parser = data;
    if (!strcmp(element, "cpu"))
        open_cpu(parser, names, values);
    if (parser->other_host)
        return;
    if (!strcmp(element, "pci")) {
        open_pci(parser, names, values);
    } else if (!strcmp(element, "gpu")) {
        parser->has_gpu_details = TRUE;
        parser->reading->compute_capability = number(attribute(names, values, "sm"));
    } else if (!strcmp(element, "nvlink")) {
        add_nvlink(parser, names, values);
    } else if (!strcmp(element, "net")) {
        add_port(parser, names, values);
    }
}

static void end_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *element, gpointer data,
                        GError **error G_GNUC_UNUSED)
{
    Parser *parser = data;
    if (!strcmp(element, "pci") && !parser->other_host && parser->open->len)
        g_array_set_size(parser->open, parser->open->len - 1);
}

static void device_clear(gpointer device)
{
    g_free(((Device *)device)->bus_id);
}

gboolean cs_reading_parse_xml(const char *text, CsReading *reading, GError **error)
{
    static const GMarkupParser callbacks = {.start_element = start_element, .end_element = end_element};
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Device));
    g_autoptr(GHashTable) ports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_set_clear_func(open, device_clear);
    Parser parser = {reading, open, ports};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&callbacks, 0, &parser, NULL);
    g_autoptr(GError) cause = NULL;
    gboolean parsed =
        g_markup_parse_context_parse(context, text, -1, &cause) && g_markup_parse_context_end_parse(context, &cause);
    g_free(parser.first_host);
    if (!parsed)
        return cs_fail(error, "%s", cause->message);
    reading->gpus = parser.gpus;
    reading->gpus_per_switch = parser.gpus_on_switch;
    reading->numa_nodes = parser.cpus;
    reading->nics = g_hash_table_size(ports) ? (int)g_hash_table_size(ports) : parser.skeleton_nics;
    if (!g_hash_table_size(ports) && parser.skeleton_nics)
        reading->nics_on_cpu = !parser.nics_on_switch;
    if (parser.has_gpu_details)
        reading->nvlinks = parser.links;
    if (parser.has_gpu_details && !parser.links)
        reading->interconnect = CS_INTERCONNECT_PCIE;
    return TRUE;
}
