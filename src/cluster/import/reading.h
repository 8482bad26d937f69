/* What a hardware description says of one node. A figure that the file does not give is CS_UNSAID. */
#pragma once

#include "cluster/topology.h"

enum { CS_UNSAID = -1 };

typedef struct {
    int gpus, compute_capability, nvlinks; /* links of one GPU */
    int interconnect;                      /* a CsInterconnect */
    int nics;                              /* ports count apart */
    double nic_bandwidth;                  /* of each, in bytes per second; 0 if unsaid */
    int pcie_gen, numa_nodes;
    int cpu; /* a CsCpu */
    int gpus_per_switch, nics_on_cpu;
    const char *gpu; /* the shipped GPU that its PCI id names, or NULL */
} CsReading;

/* Reads NCCL's topology XML, or the output of `nvidia-smi topo -m`. It is an error if the file has no GPU. */
gboolean cs_reading_parse(const char *text, const char *name, CsReading *reading, GError **error);

/* The topology of one such node. What the file does not say comes from the settings, or is asked for by name. */
CsTopology *cs_reading_to_topology(const CsReading *reading, const char *name, const GPtrArray *settings,
                                   GPtrArray *warnings, GError **error);

/* The two formats, for cs_reading_parse. Errors do not name the file. */
gboolean cs_reading_parse_xml(const char *text, CsReading *reading, GError **error);
gboolean cs_reading_parse_smi(const char *text, CsReading *reading, GError **error);
