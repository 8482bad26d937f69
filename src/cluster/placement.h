/* Where a group's ranks sit: all that an estimator needs to know of the group. Finding it costs a pass over the ranks.
 *
 * A domain is what NVLink or PCIe joins: a node, or the nodes of one NVLink domain. */
#pragma once

#include "base/lists.h"
#include "cluster/topology.h"

/* The way between two devices, best first. The names are NCCL's. */
typedef enum {
    CS_PATH_LOC,
    CS_PATH_NVL,
    CS_PATH_NVB,
    CS_PATH_C2C,
    CS_PATH_PIX,
    CS_PATH_PXB,
    CS_PATH_P2C,
    CS_PATH_PXN,
    CS_PATH_PHB,
    CS_PATH_SYS,
} CsPath;

extern const char *const cs_path_names[];

/* Has no padding, so that two can be compared and hashed as bytes. */
typedef struct {
    int ranks, hosts, domains, leaves;
    int ranks_per_domain, ranks_per_switch, ranks_per_leaf; /* the most in any one */
    int ports;                                              /* the fewest that the group has in a domain */
    CsPath path;                                            /* the worst inside a domain */
    int nvlinks;                                            /* of a GPU, that lead to its peers */
    double intra_bandwidth;                                 /* from a GPU to its peers in the domain */
    double port_bandwidth;                                  /* the slowest */
} CsPlacement;

/* `ranks` is ascending. */
CsPlacement cs_placement_of(const CsTopology *topology, CsSpan ranks);

/* A regular group from rank 0: `per_node` ranks on each node, `stride` apart. 0 leaves a figure to the topology. */
gboolean cs_placement_regular(const CsTopology *topology, int ranks, int per_node, int stride, CsPlacement *placement,
                              GError **error);

guint cs_placement_hash(gconstpointer placement);
gboolean cs_placement_equal(gconstpointer a, gconstpointer b);
