#include "graph/work.h"

#include "base/arith.h"

static const CsShape *shape_of(const CsGraph *graph, const CsNode *node, int input)
{
    static const CsShape none = {.rank = CS_NOT_A_TENSOR};
    return input < node->inputs.length ? &cs_graph_input(graph, node, input)->type.shape : &none;
}

static double from_end(const CsShape *shape, int back)
{
    return shape->rank >= back ? (double)shape->dims[shape->rank - back] : 1;
}

static double elements(const CsShape *shape)
{
    return (double)cs_shape_elements(shape);
}

/* Two products forward, and five backward. */
static double attention_flops(const CsGraph *graph, const CsNode *node)
{
    int query = node->op->form == CS_FORM_ATTENTION_BACKWARD;
    const CsShape *q = shape_of(graph, node, query), *k = shape_of(graph, node, query + 1);
    double scores = elements(q) / MAX(1, from_end(q, 1)) * from_end(k, 2);
    double width = from_end(q, 1), value_width = from_end(shape_of(graph, node, query + 2), 1);
    return 2 * scores * (query ? 3 * width + 2 * value_width : width + value_width);
}

static double filter_elements(const CsShape *weight)
{
    return weight->rank > 0 ? elements(weight) / (double)MAX(1, weight->dims[0]) : 0;
}

double cs_work_flops(const CsGraph *graph, const CsNode *node)
{
    double results = elements(&node->type.shape);
    switch (node->op->form) {
    case CS_FORM_MM:
    case CS_FORM_LINEAR:
    case CS_FORM_ADDMM:
        return 2 * results * from_end(shape_of(graph, node, node->op->form == CS_FORM_ADDMM), 1);
    case CS_FORM_CONVOLUTION:
        return 2 * results * filter_elements(shape_of(graph, node, 1));
    case CS_FORM_CONVOLUTION_BACKWARD:
        return 4 * elements(shape_of(graph, node, 0)) * filter_elements(shape_of(graph, node, 2));
    case CS_FORM_ATTENTION:
    case CS_FORM_ATTENTION_BACKWARD:
        return attention_flops(graph, node);
    default:
        break;
    }
    if (node->op->kind == CS_OP_REDUCTION)
        return elements(shape_of(graph, node, 0));
    return node->op->kind == CS_OP_POINTWISE ? results : node->flops;
}

gboolean cs_work_call(const CsGraph *graph, const CsNode *node, CsCall *call)
{
    *call = node->comm.call;
    if (node->comm.sized)
        return TRUE;
    gboolean known = node->op->form == CS_FORM_RECV && cs_type_is_tensor(&node->type);
    gboolean into_out = node->in_place && cs_collective_is_sharded(call->collective);
    call->size_bytes = 0;
    for (int i = 0; i < node->inputs.length && (node->op->form != CS_FORM_RECV || node->in_place); i++) {
        const CsType *type = &cs_graph_input(graph, node, i)->type;
        if (!cs_type_is_tensor(type) || (known && node->op->form != CS_FORM_COALESCED && !into_out))
            continue;
        /* A call that writes into a given `out` has it as its first input; the larger of the two is the size. */
        gint64 bytes = cs_type_bytes(type);
        call->size_bytes =
            node->op->form == CS_FORM_COALESCED ? cs_add(call->size_bytes, bytes) : MAX(call->size_bytes, bytes);
        call->dtype = type->dtype;
        known = TRUE;
    }
    if (call->collective == CS_ALL_GATHER && !node->in_place)
        call->size_bytes = cs_mul(call->size_bytes, cs_graph_group(graph, node->comm.group)->size);
    if (call->collective == CS_ALL_TO_ALL || node->op->form == CS_FORM_RECV)
        call->size_bytes = MAX(call->size_bytes, cs_type_bytes(&node->type));
    if (node->op->form == CS_FORM_COALESCED)
        call->coalesced = node->inputs.length;
    return known;
}
