#include <string.h>

#include "base/catalog.h"
#include "base/text.h"
#include "base/yaml.h"
#include "cli/cli.h"
#include "cluster/import/reading.h"
#include "report/machines.h"

static gboolean parse(CsCli *cli, const GOptionEntry *options, guint scopes, GError **error)
{
    if (!cs_cli_parse(cli, options, error))
        return FALSE;
    cs_cli_use_scopes(cli, scopes);
    return TRUE;
}

static gboolean run_list(CsCli *cli, GError **error)
{
    if (!parse(cli, NULL, 0, error))
        return FALSE;
    g_auto(GStrv) names = cs_catalog_list(CS_CATALOG_TOPOLOGIES);
    g_autoptr(GPtrArray) topologies = g_ptr_array_new_with_free_func((GDestroyNotify)cs_topology_free);
    for (char **name = names; *name; name++) {
        CsDoc *doc = cs_yaml_load_shipped(CS_CATALOG_TOPOLOGIES, *name, error);
        CsTopology *topology = doc ? cs_topology_new(doc, *name, NULL, NULL, error) : NULL;
        if (!topology)
            return FALSE;
        g_ptr_array_add(topologies, topology);
    }
    cs_report_topology_list(cli->out, topologies, cli->format);
    return TRUE;
}

static gboolean run_show(CsCli *cli, GError **error)
{
    if (!parse(cli, NULL, 1U << CS_SCOPE_TOPOLOGY, error))
        return FALSE;
    g_autoptr(CsTopology) topology = cs_topology_load(cli->arguments[0], cli->settings, cli->warnings, error);
    if (topology)
        cs_report_topology(cli->out, topology, cli->format);
    return topology != NULL;
}

static gboolean run_import(CsCli *cli, GError **error)
{
    char *output = NULL;
    const GOptionEntry options[] = {
        CS_OPTION("output", 'o', &output, "Write the topology here, and describe it", "FILE"), {0}};
    if (!parse(cli, options, 1U << CS_SCOPE_TOPOLOGY, error) || (output && !cs_text_check_writable(output, error)))
        return FALSE;
    const char *path = cli->arguments[0];
    g_autofree char *text = cs_text_load(path, error);
    CsReading reading;
    g_autoptr(CsTopology) topology = text && cs_reading_parse(text, path, &reading, error)
                                         ? cs_reading_to_topology(&reading, path, cli->settings, cli->warnings, error)
                                         : NULL;
    if (!topology)
        return FALSE;
    g_autofree char *yaml = cs_yaml_write(topology->doc);
    if (output && !cs_text_save(output, yaml, strlen(yaml), error))
        return FALSE;
    if (output || cli->format != CS_FORMAT_TABLE)
        cs_report_topology(cli->out, topology, cli->format);
    else
        g_string_append(cli->out, yaml);
    return TRUE;
}

const CsCommand cs_topology_list_command = {
    "topology list", "", "List the shipped topologies", "collsim topology list", 0, 0, run_list};
const CsCommand cs_topology_show_command = {
    "topology show", "T", "Describe a topology", "collsim topology show gb200-nvl72", 1, 1, run_show};
const CsCommand cs_topology_import_command = {
    "topology import",
    "FILE",
    "Make a topology from NCCL's XML or nvidia-smi topo -m",
    "collsim topology import topo.xml --set topology.network.kind=infiniband -o cluster.yaml",
    1,
    1,
    run_import};
