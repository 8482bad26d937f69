#include "report/inspection.h"

#include <string.h>

#include "base/arith.h"
#include "base/units.h"
#include "graph/work.h"

typedef struct {
    const char *name, *collective, *group;
    gint64 ranks, calls, size, input, output, time_ns;
} Call;

static const CsField call_fields[] = {
    CS_FIELD(Call, name, "name", NULL, TEXT),
    CS_FIELD(Call, collective, "collective", "collective", TEXT),
    CS_FIELD(Call, group, "group", "group", TEXT),
    CS_FIELD(Call, ranks, "group_size", "ranks", INT),
    CS_FIELD(Call, calls, "calls", "calls", INT),
    CS_FIELD(Call, size, "size_bytes", NULL, BYTES),
    CS_FIELD(Call, input, "input_bytes", "input (B)", INT),
    CS_FIELD(Call, output, "output_bytes", "output (B)", INT),
    CS_FIELD(Call, time_ns, "time_us", "time alone", TIME),
    {0},
};
static const CsRecordType call_type = {"collectives", sizeof(Call), call_fields};

typedef struct {
    const char *name, *op, *inputs, *type, *placements, *notes;
    gint64 kernel;
} Op;

static const CsField op_fields[] = {
    CS_FIELD(Op, name, "name", "name", TEXT),           CS_FIELD(Op, op, "op", "op", TEXT),
    CS_FIELD(Op, type, "type", "on rank 0", TEXT),      CS_FIELD(Op, placements, "placements", "placements", TEXT),
    CS_FIELD(Op, kernel, "fused_kernel", "kernel", ID), CS_FIELD(Op, notes, "notes", "notes", TEXT),
    CS_FIELD(Op, inputs, "inputs", "inputs", TEXT),     {0},
};
static const CsRecordType op_type = {"ops", sizeof(Op), op_fields};

typedef struct {
    gint64 ranks, nodes, kernels, input_bytes;
    double flops, attention_flops;
    gint64 fused_kernels, fused_ops, shared_ops, reinplaced, missed, missed_bytes, copies, one_shots;
    gint64 redistribution_ns, pytorch_ns;
} Totals;

static const CsField total_fields[] = {
    CS_FIELD(Totals, ranks, "world_size", NULL, INT),
    CS_FIELD(Totals, nodes, "nodes", NULL, INT),
    CS_FIELD(Totals, kernels, "kernels", NULL, INT),
    CS_FIELD(Totals, input_bytes, "input_bytes", NULL, BYTES),
    CS_FIELD(Totals, flops, "flops", NULL, REAL),
    CS_FIELD(Totals, attention_flops, "attention_flops", NULL, REAL),
    CS_FIELD(Totals, fused_kernels, "fused_kernels", NULL, INT),
    CS_FIELD(Totals, fused_ops, "fused_ops", NULL, INT),
    CS_FIELD(Totals, shared_ops, "shared_ops", NULL, INT),
    CS_FIELD(Totals, reinplaced, "reinplaced", NULL, INT),
    CS_FIELD(Totals, missed, "reinplace_missed", NULL, INT),
    CS_FIELD(Totals, missed_bytes, "reinplace_missed_bytes", NULL, BYTES),
    CS_FIELD(Totals, copies, "lowering_copies", NULL, INT),
    CS_FIELD(Totals, one_shots, "one_shot_all_reduces", NULL, INT),
    CS_FIELD(Totals, redistribution_ns, "redistribution_us", NULL, TIME),
    CS_FIELD(Totals, pytorch_ns, "pytorch_redistribution_us", NULL, TIME),
    {0},
};
static const CsRecordType totals_type = {"totals", sizeof(Totals), total_fields};

static Totals count_totals(const CsGraph *graph, const CsPassReport *report)
{
    Totals totals = {graph->world,         .fused_kernels = report->fused_kernels,
                     report->fused_ops,    report->shared_ops,
                     report->reinplaced,   report->missed,
                     report->missed_bytes, report->copies,
                     report->one_shots};
    for (int i = 0, kernel = 0; i < cs_graph_length(graph); i++) {
        const CsNode *node = cs_graph_node(graph, i);
        gboolean computes = node->op->kind > CS_OP_VIEW && node->op->kind < CS_OP_COMMUNICATION;
        totals.nodes += node->op->form != CS_FORM_INPUT && node->op->form != CS_FORM_ABSENT;
        totals.kernels += computes && node->fixed_ns && (!node->kernel || node->kernel != kernel);
        kernel = computes ? node->kernel : kernel;
        if (node->op->form == CS_FORM_INPUT)
            totals.input_bytes = cs_add(totals.input_bytes, cs_type_bytes(&node->type));
        if (node->op->kind == CS_OP_MATMUL || node->op->kind == CS_OP_OPAQUE)
            totals.flops += cs_work_flops(graph, node);
        if (node->op->kind == CS_OP_ATTENTION)
            totals.attention_flops += cs_work_flops(graph, node);
    }
    totals.redistribution_ns = cs_pass_report_redistribution_ns(report);
    totals.pytorch_ns = report->pytorch_choice_ns == CS_NONE ? totals.redistribution_ns : report->pytorch_choice_ns;
    return totals;
}

static gboolean list_calls(const CsGraph *graph, const CsPassContext *context, GArray *calls, GError **error)
{
    g_autofree const CsCommunicator **comms = g_new0(const CsCommunicator *, graph->groups->len + 1);
    for (int i = 0; i < cs_graph_length(graph); i++) {
        const CsNode *node = cs_graph_node(graph, i);
        CsCall call;
        CsEstimate estimate = {0};
        if (!cs_node_is_collective(node))
            continue;
        int index = node->comm.group;
        const CsGroup *group = cs_graph_group(graph, index);
        comms[index] = comms[index] ? comms[index] : cs_passes_bind(graph, context, index);
        if (cs_work_call(graph, node, &call) && !cs_estimator_run(comms[index], &call, &estimate, error))
            return FALSE;
        gint64 size = call.size_bytes, part = cs_div_up(size, group->size);
        Call row = {node->name,
                    cs_collective_names[call.collective],
                    group->name,
                    group->size,
                    1,
                    size,
                    call.collective == CS_ALL_GATHER ? part : size,
                    call.collective == CS_REDUCE_SCATTER ? part : size,
                    cs_node_is_timed(node) ? node->fixed_ns : cs_round(1e3 * estimate.time_us)};
        g_array_append_val(calls, row);
    }
    return TRUE;
}

static CsTable *sum_calls(const GArray *calls)
{
    g_autoptr(GArray) sums = cs_record_array_new(&call_type);
    for (guint i = 0; i < calls->len; i++) {
        const Call *call = &g_array_index(calls, Call, i);
        guint at = 0;
        while (at < sums->len && (g_array_index(sums, Call, at).collective != call->collective ||
                                  g_array_index(sums, Call, at).group != call->group))
            at++;
        if (at == sums->len)
            g_array_append_val(sums, ((Call){NULL, call->collective, call->group, .ranks = call->ranks}));
        Call *sum = &g_array_index(sums, Call, at);
        sum->calls++;
        sum->input = cs_add(sum->input, call->input);
        sum->output = cs_add(sum->output, call->output);
        sum->time_ns = cs_add(sum->time_ns, call->time_ns);
    }
    return cs_table_of_records(&call_type, sums);
}

static void add_word(GString *words, gboolean wanted, const char *word)
{
    if (wanted)
        g_string_append_printf(words, "%s%s", words->len ? ", " : "", word);
}

static CsTable *list_ops(const CsGraph *graph)
{
    CsTable *table = cs_table_of_records(&op_type, NULL);
    for (int i = 0; i < cs_graph_length(graph); i++) {
        const CsNode *node = cs_graph_node(graph, i);
        if (node->op->form == CS_FORM_ABSENT)
            continue;
        g_autoptr(GString) inputs = g_string_new(NULL);
        g_autoptr(GString) notes = g_string_new(NULL);
        CS_EACH (input, node->inputs)
            add_word(inputs, TRUE, cs_graph_node(graph, input)->name);
        if (node->comm.group != CS_NONE)
            g_string_printf(notes, "on %s", cs_graph_group(graph, node->comm.group)->name);
        add_word(notes, node->in_place, "in place");
        add_word(notes, node->comm.blocking, node->comm.call.one_shot ? "one-shot" : "blocking");
        add_word(notes, node->symmetric, "symmetric memory");
        add_word(notes, node->output, "output");
        CsTypeLabel type = cs_type_label(&node->type);
        CsTypeLabel placements = node->sharding ? cs_sharding_label(&graph->mesh, node->sharding) : (CsTypeLabel){""};
        Op op = {node->name,
                 node->op_name,
                 inputs->str,
                 *type.text ? type.text : NULL,
                 node->sharding ? placements.text : NULL,
                 notes->len ? notes->str : NULL,
                 node->kernel};
        cs_table_add_record(table, &op_type, &op);
    }
    return table;
}

static void write_totals(GString *out, const Totals *totals, const CsPassReport *report)
{
    g_string_append_printf(out, "Rank 0 of %d: %d ops, %d kernels, %s of inputs\n", (int)totals->ranks,
                           (int)totals->nodes, (int)totals->kernels, cs_units_size(totals->input_bytes).text);
    g_string_append_printf(out, "matmul FLOPs     %.0f\nattention FLOPs  %.0f\n", totals->flops,
                           totals->attention_flops);
    if (report->pytorch_choice_ns != CS_NONE)
        g_string_append_printf(
            out, "shard            by the topology's costs, redistribution takes %s; as PyTorch chooses, %s\n",
            cs_units_time(totals->redistribution_ns).text, cs_units_time(totals->pytorch_ns).text);
    if (report->fused_kernels || report->shared_ops)
        g_string_append_printf(out, "fuse             %d ops into %d kernels; %d repeated ops shared\n",
                               report->fused_ops, report->fused_kernels, report->shared_ops);
    if (report->reinplaced || report->missed)
        g_string_append_printf(out, "reinplace        %d in place; %d missed, which copy %s\n", report->reinplaced,
                               report->missed, cs_units_size(report->missed_bytes).text);
    if (report->copies || report->one_shots)
        g_string_append_printf(out, "lower            %d copies added; %d one-shot all-reduces\n", report->copies,
                               report->one_shots);
}

gboolean cs_report_graph(GString *out, const CsGraph *graph, const CsPassContext *context, CsFormat format,
                         gboolean with_ops, GError **error)
{
    g_autoptr(GArray) calls = cs_record_array_new(&call_type);
    if (!list_calls(graph, context, calls, error))
        return FALSE;
    Totals totals = count_totals(graph, context->report);
    g_autoptr(CsTable) collectives =
        format == CS_FORMAT_TABLE ? sum_calls(calls) : cs_table_of_records(&call_type, calls);
    g_autoptr(CsTable) moves = cs_table_of_records(&cs_redistribution_type, context->report->redistributions);
    g_autoptr(CsTable) ops = with_ops ? list_ops(graph) : cs_table_new();
    if (format == CS_FORMAT_CSV) {
        cs_render(out, with_ops ? ops : collectives, format);
    } else if (format == CS_FORMAT_TABLE) {
        g_autofree char *title = g_strdup_printf("Collectives, timed on %s", context->model->topology->name);
        write_totals(out, &totals, context->report);
        cs_render_section(out, title, collectives);
        cs_render_section(out, "Redistributions", moves);
        cs_render_section(out, "Ops", ops);
    } else {
        g_autoptr(CsTable) head = cs_table_of_records(&totals_type, NULL);
        g_autoptr(CsJson) json = cs_json_new(out);
        cs_table_add_record(head, &totals_type, &totals);
        yajl_gen_map_open(json);
        cs_json_row(json, head, 0);
        cs_json_table(json, call_type.name, collectives);
        cs_json_table(json, cs_redistribution_type.name, moves);
        if (with_ops)
            cs_json_table(json, op_type.name, ops);
        yajl_gen_map_close(json);
    }
    return TRUE;
}
