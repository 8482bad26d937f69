#include "names.h"

#include <stddef.h>

const char *const bench_kind_names[] = {"launch", "copy", "pointwise", "gemm", "collective", "overlap", NULL};
const char *const bench_collective_names[] = {"all_reduce", "all_gather", "reduce_scatter", "broadcast",
                                              "reduce",     "all_to_all", "send_recv",      NULL};
const char *const bench_group_names[] = {"all", "node", "rail", "half", NULL};
const char *const bench_algorithm_names[] = {"auto", "ring",           "tree",          "nvls", "nvls_tree",
                                             "pat",  "collnet_direct", "collnet_chain", NULL};
const char *const bench_nccl_algorithm_names[] = {"",    "Ring",          "Tree",         "NVLS", "NVLSTree",
                                                  "PAT", "CollNetDirect", "CollNetChain", NULL};
const char *const bench_protocol_names[] = {"simple", "ll128", "ll", NULL};
const char *const bench_dtype_names[] = {"bf16", "fp16", "fp8", "fp32", NULL};
