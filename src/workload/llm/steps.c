#include "workload/llm/steps.h"

#include "base/arith.h"

/* What unfused attention keeps of each score: the softmax, the dropout's mask, and its result. */
enum { SAVED_SCORE_BYTES = 5 };

static void map_backward(CsTape *tape, const CsTapeEntry *entry, int gradient)
{
    const CsLlmMap *map = entry->details;
    int saved = map->saves == CS_SAVES_NOTHING
                    ? CS_NONE
                    : cs_tape_saved(tape, map->saves == CS_SAVES_INPUT ? entry->input : entry->result);
    CS_EACH (input, CS_INPUTS(entry->input, entry->other)) {
        if (input == CS_NONE)
            continue;
        const char *name = cs_llm_name(tape->graph, entry->name, input == entry->input ? "grad" : "grad2");
        cs_tape_add_gradient(tape, input,
                             !map->backward ? gradient
                                            : cs_llm_add(tape->graph, name, map->backward, CS_INPUTS(gradient, saved),
                                                         cs_llm_type(tape->graph, input)));
    }
}

int cs_llm_map(CsTape *tape, const char *name, CsLlmMap map, int input, int other, CsType type)
{
    int result = cs_llm_add(tape->graph, name, map.op, CS_INPUTS(input, other), type);
    return cs_tape_record(tape, (CsTapeEntry){map_backward, name, input, other, result, &map}, sizeof map);
}

typedef struct {
    int group;
    CsCollective collective; /* on the way back; CS_COLLECTIVE_COUNT for none */
} Exchange;

/* Only tokens on their way to and from experts go all to all. */
static int add_exchange(CsTape *tape, const char *name, CsCollective collective, int group, int input)
{
    int result = cs_llm_add_collective(tape->graph, name, collective, group, input);
    if (result == input)
        return input;
    cs_graph_node(tape->graph, result)->use = CS_USE_ACTIVATIONS;
    cs_graph_node(tape->graph, result)->comm.fanout =
        collective == CS_ALL_TO_ALL && tape->spec->deepep ? tape->spec->model.top_k : 0;
    return result;
}

static void exchange_backward(CsTape *tape, const CsTapeEntry *entry, int gradient)
{
    const Exchange *exchange = entry->details;
    const char *name = cs_llm_name(tape->graph, entry->name, "grad");
    if (exchange->collective != CS_COLLECTIVE_COUNT)
        gradient = add_exchange(tape, name, exchange->collective, exchange->group, gradient);
    else if (cs_llm_rows(tape->graph, gradient) != cs_llm_rows(tape->graph, entry->input))
        gradient = cs_llm_add(tape->graph, name, "clone", CS_INPUTS(gradient), cs_llm_type(tape->graph, entry->input));
    cs_tape_add_gradient(tape, entry->input, gradient);
}

static int record_exchange(CsTape *tape, const char *name, int input, int result, Exchange back)
{
    return back.group == CS_NONE
               ? input
               : cs_tape_record(tape, (CsTapeEntry){exchange_backward, name, input, CS_NONE, result, &back},
                                sizeof back);
}

int cs_llm_exchange(CsTape *tape, const char *name, CsCollective collective, int group, int input)
{
    CsCollective back = collective == CS_ALL_GATHER       ? CS_REDUCE_SCATTER
                        : collective == CS_REDUCE_SCATTER ? CS_ALL_GATHER
                        : collective == CS_ALL_REDUCE     ? CS_COLLECTIVE_COUNT
                                                          : collective;
    int result = add_exchange(tape, name, collective, group, input);
    return record_exchange(tape, name, input, result, (Exchange){group, back});
}

int cs_llm_split(CsTape *tape, const char *name, int group, int input)
{
    CsType type = cs_llm_type(tape->graph, input);
    type.shape.dims[0] = cs_div_up(type.shape.dims[0], cs_llm_mesh_size(tape->graph, group));
    int result = group == CS_NONE ? input : cs_llm_add(tape->graph, name, "index_select", CS_INPUTS(input), type);
    return record_exchange(tape, name, input, result, (Exchange){group, CS_ALL_GATHER});
}

int cs_llm_join(CsTape *tape, const char *name, int group, int input)
{
    int result = cs_llm_add_collective(tape->graph, name, CS_ALL_GATHER, group, input);
    return record_exchange(tape, name, input, result, (Exchange){group, CS_COLLECTIVE_COUNT});
}

/* Of one step round the ring. Each rank has an early and a late part of the sequence, so every step masks half. */
static CsAttentionShape attention_shape(const CsLlmSpec *spec, gboolean backward)
{
    return (CsAttentionShape){spec->attention,
                              backward,
                              TRUE,
                              (gint64)spec->micro_batch * (spec->model.heads / spec->tp),
                              spec->sequence / spec->cp,
                              spec->sequence / spec->cp,
                              cs_llm_model_key_width(&spec->model),
                              cs_llm_model_value_width(&spec->model)};
}

/* Passes the keys and values on; on the way back, their gradients too. */
static int shift_keys(CsTape *tape, const char *name, int from, gboolean backward)
{
    const CsLlmModel *model = &tape->spec->model;
    gint64 width = (gint64)MAX(1, model->kv_heads / tape->spec->tp) *
                   (cs_llm_model_key_width(model) + cs_llm_model_value_width(model));
    int index = cs_llm_add_collective(tape->graph, name, CS_SEND_RECV, tape->mesh->cp, from);
    CsNode *node = cs_graph_node(tape->graph, index);
    node->type.shape.dims[1] = width * (backward ? 2 : 1);
    node->comm.sized = TRUE;
    node->comm.call.size_bytes = cs_type_bytes(&node->type);
    return index;
}

/* `extras` are what each kernel reads beside the keys; `scores`, if given, receives the last ones that were kept. */
static int run_ring(CsTape *tape, const char *name, int packed, CsSpan extras, CsType type, int *scores)
{
    const CsLlmSpec *spec = tape->spec;
    CsAttentionShape shape = attention_shape(spec, !scores);
    CsKernel work = cs_kernel_attention(type.dtype, shape);
    const char *op = scores ? "attention" : "attention_backward";
    int total = CS_NONE;
    if (scores && shape.kind == CS_UNFUSED) {
        work.flops /= 2;
        work.bytes /= 2;
    }
    for (int step = 0, keys = packed; step < spec->cp; step++) {
        const char *part = spec->cp > 1 ? cs_arena_printf(tape->graph->arena, "%s%d", name, step) : name;
        int next = step + 1 < spec->cp ? shift_keys(tape, part, keys, !scores) : CS_NONE;
        if (scores && shape.kind == CS_UNFUSED)
            *scores = cs_llm_add_kernel(
                tape->graph, cs_llm_name(tape->graph, part, "scores"), step ? "attention_" : op,
                CS_INPUTS(*scores, packed, keys),
                cs_llm_matrix(CS_DTYPE_INT8, shape.heads * shape.queries, (gint64)SAVED_SCORE_BYTES * spec->sequence),
                work);
        int result = cs_llm_add_kernel(
            tape->graph, part, op,
            CS_INPUTS(packed, keys, scores ? *scores : extras.items[0], extras.items[1], extras.items[2]), type, work);
        total = step ? cs_llm_add(tape->graph, cs_llm_name(tape->graph, part, "merge"), "add", CS_INPUTS(total, result),
                                  type)
                     : result;
        keys = next;
    }
    return total;
}

static void attend_backward(CsTape *tape, const CsTapeEntry *entry, int gradient)
{
    int packed = cs_tape_saved(tape, entry->input), result = cs_tape_saved(tape, entry->result);
    int scores = cs_tape_saved(tape, entry->other);
    cs_tape_add_gradient(tape, entry->input,
                         run_ring(tape, "attention.grad", packed, CS_INPUTS(gradient, result, scores),
                                  cs_llm_type(tape->graph, packed), NULL));
}

int cs_llm_attend(CsTape *tape, int packed)
{
    const CsLlmSpec *spec = tape->spec;
    CsType type = cs_llm_type(tape->graph, packed);
    type.shape.dims[1] = (gint64)(spec->model.heads / spec->tp) * cs_llm_model_value_width(&spec->model);
    int scores = CS_NONE,
        result = run_ring(tape, "attention", packed, CS_INPUTS(CS_NONE, CS_NONE, CS_NONE), type, &scores);
    return cs_tape_record(tape, (CsTapeEntry){attend_backward, "attention", packed, scores, result}, 0);
}
