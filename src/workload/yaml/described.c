#include "workload/yaml/described.h"

#include "base/catalog.h"
#include "base/names.h"
#include "base/yaml.h"
#include "workload/yaml/graph_yaml.h"

static const char *const kinds[] = {"graph", NULL};

/* A reader may complete the document, which is then stored as the run's input. */
static gboolean (*const readers[])(CsWorkload *, CsDoc *, const CsLoadContext *, GError **) = {cs_graph_yaml_read};

static gboolean find_kind(const CsDoc *doc, int *index, GError **error)
{
    const CsDoc *kind = cs_doc_get(doc, "kind");
    if (kind && kind->text)
        return cs_names_parse(kinds, kind->text, "kind of workload", index, error) || cs_doc_blame(kind, error);
    if (cs_doc_get(doc, "gpu") || cs_doc_get(doc, "node"))
        return cs_doc_fail(doc, error, "this is a topology, not a workload; pass it with --topology");
    *index = 0;
    return cs_doc_get(doc, "ops") ||
           cs_doc_fail(doc, error, "not a workload: expected YAML with \"kind: graph\", or a graph printed by PyTorch");
}

gboolean cs_described_read(CsWorkload *workload, const GPtrArray *sources, const CsLoadContext *context, GError **error)
{
    const CsSource *source = g_ptr_array_index(sources, 0);
    g_autoptr(CsDoc) doc = cs_yaml_parse(source->text, source->name, error);
    int kind;
    if (!doc || !cs_yaml_extend(doc, CS_CATALOG_WORKLOADS, error) || !find_kind(doc, &kind, error))
        return FALSE;
    if (sources->len > 1)
        return cs_fail(error, "a YAML file is a whole workload: give one, not %u", sources->len);
    if (!cs_settings_apply(context->settings, CS_SCOPE_WORKLOAD, doc, error) ||
        !readers[kind](workload, doc, context, error))
        return FALSE;
    cs_sources_add(workload->inputs, source->name, cs_yaml_write(doc));
    return TRUE;
}
