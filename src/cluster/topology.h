/* A cluster of equal nodes, but for its overrides. Ranks count through the GPUs of one node after another.
 *
 * A node's NICs form ports: one per GPU if there are at least as many NICs as GPUs, else one per NIC. Neighbouring
 * GPUs share a port. Rates are bytes per second in one direction, as the data sheet gives them. */
#pragma once

#include "base/settings.h"
#include "cluster/gpu.h"

#define CS_MOST_RANKS (1 << 22)

/* What a host is taken to have when there is no topology. */
#define CS_USUAL_HOST_GPUS 8

typedef enum { CS_INTERCONNECT_NVSWITCH, CS_INTERCONNECT_NVLINK, CS_INTERCONNECT_PCIE } CsInterconnect;
typedef enum { CS_CPU_INTEL, CS_CPU_AMD, CS_CPU_ARM } CsCpu;

typedef enum {
    CS_FABRIC_INFINIBAND,
    CS_FABRIC_ROCE,
    CS_FABRIC_EFA,
    CS_FABRIC_SLINGSHOT,
    CS_FABRIC_TCPX,
    CS_FABRIC_TCPXO,
    CS_FABRIC_TCP,
    CS_FABRIC_COUNT,
} CsFabric;

extern const char *const cs_interconnect_names[], *const cs_cpu_names[], *const cs_fabric_names[];

typedef struct {
    CsDoc *doc; /* with `extends`, the GPU and the settings resolved */
    char *name;
    const char *description;
    CsGpu gpu;
    int nodes, nvlink_domain;
    struct {
        int gpus, gpus_per_switch, sockets, pcie_gen;
        CsInterconnect interconnect;
        CsCpu cpu;
        gboolean nics_on_cpu;
        double nvlink_bandwidth;
        double cpu_bandwidth; /* between sockets; 0 leaves it to the estimator */
    } node;
    struct {
        CsFabric kind;
        int nics; /* 0 if there is no network */
        int nodes_per_leaf;
        double nic_bandwidth, oversubscription;
        gint64 latency_ns;
        gboolean sharp;
    } network;
    struct {
        int version;               /* 22703 means 2.27.3 */
        const CsDoc *algo, *proto; /* scalars, or NULL */
        int min_channels, max_channels;
    } nccl;
    const CsDoc *calibration; /* or NULL; cost/calibration.h reads it */
    double *compute_speeds;   /* by rank; NULL if nothing overrides them */
    double *nic_bandwidths;   /* by port, likewise */
} CsTopology;

/* `name` is a path or a shipped name. */
CsTopology *cs_topology_load(const char *name, const GPtrArray *settings, GPtrArray *warnings, GError **error);

/* Takes `doc` over. */
CsTopology *cs_topology_new(CsDoc *doc, const char *name, const GPtrArray *settings, GPtrArray *warnings,
                            GError **error);
void cs_topology_free(CsTopology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsTopology, cs_topology_free)

/* Reads `2.27.3`, `2.27` or `2.27.3-1+cuda12.9`. */
gboolean cs_topology_parse_version(const char *text, int *version, GError **error);

int cs_topology_ranks(const CsTopology *topology);
/* An error that says how many nodes are needed, if the topology has fewer GPUs than `ranks`. */
gboolean cs_topology_check_ranks(const CsTopology *topology, int ranks, GError **error);

int cs_topology_domain_of(const CsTopology *topology, int rank);
int cs_topology_leaf_of(const CsTopology *topology, int rank);
int cs_topology_ports_per_node(const CsTopology *topology);
int cs_topology_port_of(const CsTopology *topology, int rank);

double cs_topology_compute_speed(const CsTopology *topology, int rank);
double cs_topology_pcie_bandwidth(const CsTopology *topology);

/* Of a GPU's links inside its domain, of a port's NICs together, and of a leaf switch's way to the spine. */
double cs_topology_intra_bandwidth(const CsTopology *topology);
double cs_topology_port_bandwidth(const CsTopology *topology, int port);
double cs_topology_uplink_bandwidth(const CsTopology *topology);
