/* The table of ops, under PyTorch's names. An op's kind says what it costs, and its form how it treats shapes. */
#pragma once

#include <glib.h>

typedef enum {
    CS_OP_FREE,      /* runs no kernel and aliases nothing: inputs, sizes, items of a list */
    CS_OP_VIEW,      /* aliases its first input */
    CS_OP_POINTWISE, /* may be fused */
    CS_OP_REDUCTION, /* may be fused */
    CS_OP_MATMUL,
    CS_OP_ATTENTION,
    CS_OP_LIBRARY, /* a kernel of its own, costed by its bytes */
    CS_OP_OPAQUE,  /* the user gives its cost */
    CS_OP_COMMUNICATION,
    CS_OP_WAIT,
} CsOpKind;

typedef enum {
    CS_FORM_INPUT,
    CS_FORM_ABSENT, /* stands for a value that only other ranks have */
    CS_FORM_GET,
    CS_FORM_METADATA,
    CS_FORM_EMPTY,
    CS_FORM_ALIAS,
    CS_FORM_RESHAPE,
    CS_FORM_TRANSPOSE,
    CS_FORM_PERMUTE,
    CS_FORM_SLICE,
    CS_FORM_SELECT,
    CS_FORM_EXPAND,
    CS_FORM_DIAGONAL,
    CS_FORM_AS_STRIDED,
    CS_FORM_SQUEEZE,
    CS_FORM_UNSQUEEZE,
    CS_FORM_SPLIT,
    CS_FORM_REDISTRIBUTE,
    CS_FORM_ELEMENTWISE,
    CS_FORM_ADD,
    CS_FORM_MUL,
    CS_FORM_DIV,
    CS_FORM_NEG,
    CS_FORM_RISING,
    CS_FORM_COMPARE,
    CS_FORM_CLONE,
    CS_FORM_COPY,
    CS_FORM_FILL,
    CS_FORM_LIKE, /* takes only the shape of its input */
    CS_FORM_RANDOM,
    CS_FORM_CAT,
    CS_FORM_SUM,
    CS_FORM_MEAN,
    CS_FORM_AMAX,
    CS_FORM_AMIN,
    CS_FORM_REDUCE,
    CS_FORM_ARG,
    CS_FORM_SOFTMAX,
    CS_FORM_NORM,
    CS_FORM_MM,
    CS_FORM_ADDMM,
    CS_FORM_LINEAR,
    CS_FORM_CONVOLUTION,
    CS_FORM_CONVOLUTION_BACKWARD,
    CS_FORM_ATTENTION,
    CS_FORM_ATTENTION_BACKWARD,
    CS_FORM_EMBEDDING,
    CS_FORM_GATHER, /* reads no more than it writes */
    CS_FORM_INDEX_PUT,
    CS_FORM_SCATTER, /* writes through a view into a copy of its first input */
    CS_FORM_FOREACH,
    CS_FORM_CUSTOM, /* a functionalised op that mutates all its inputs */
    CS_FORM_EQUAL,
    CS_FORM_FOUND_INF,
    CS_FORM_OTHER,
    CS_FORM_UNKNOWN,
    CS_FORM_COLLECTIVE,
    CS_FORM_COALESCED,
    CS_FORM_SEND,
    CS_FORM_RECV,
} CsOpForm;

typedef struct {
    CsOpKind kind;
    CsOpForm form;
    const char *names;  /* separated by spaces */
    const char *params; /* the arguments that are not tensors, in PyTorch's order, separated by spaces */
} CsOp;

/* NULL if there is no such op. A trailing `_` is not part of a name. */
const CsOp *cs_ops_find(const char *name);
const CsOp *cs_ops_unknown(void);
GStrv cs_ops_names(void);

/* Whether the op's value is a list, whose items `get` picks. */
static inline gboolean cs_op_takes_list(const CsOp *op)
{
    return op->form == CS_FORM_FOREACH || op->form == CS_FORM_CUSTOM || op->form == CS_FORM_COALESCED;
}
