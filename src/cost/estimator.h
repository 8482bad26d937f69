/* The one interface to the cost of a collective. Each estimator is a row of the table in estimator.c.
 *
 * Binding a group builds NCCL's table for it, once per distinct placement. An estimate then allocates nothing. */
#pragma once

#include "cost/fitted_tables.h"
#include "cost/inductor.h"
#include "cost/kernel.h"
#include "cost/nccl_tuning.h"

typedef struct CsEstimator CsEstimator;

typedef struct {
    const CsTopology *topology;
    const CsEstimator *estimator;
    CsSelection selection;
    CsNcclTables nccl;
    CsFittedTables fitted;
    CsInductorTables inductor;
    CsKernelTables kernels;
    GHashTable *communicators;
} CsCostModel;

typedef struct {
    const CsCostModel *model;
    CsPlacement placement;
    CsNcclTuning tuning;
} CsCommunicator;

/* One way to run a call. */
typedef struct {
    CsEstimate ranked;    /* by the model that chooses; its time decides */
    CsEstimate estimate;  /* by the estimator */
    const char *disabled; /* why it cannot be chosen, or NULL */
} CsCandidate;

struct CsEstimator {
    const char *name;
    /* Neither is called for a group of one rank. `estimate` returns FALSE if no candidate is enabled. */
    gboolean (*estimate)(const CsCommunicator *comm, const CsCall *call, CsEstimate *estimate);
    void (*list_candidates)(const CsCommunicator *comm, const CsCall *call, GArray *candidates);
    gboolean obeys_selection;
};

/* `estimator` may be NULL, for the default. The topology must outlive the model. */
CsCostModel *cs_cost_model_new(const CsTopology *topology, const char *estimator, GError **error);
void cs_cost_model_free(CsCostModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsCostModel, cs_cost_model_free)

/* The communicator belongs to the model. */
const CsCommunicator *cs_cost_model_bind(CsCostModel *model, const CsPlacement *placement);

gboolean cs_estimator_run(const CsCommunicator *comm, const CsCall *call, CsEstimate *estimate, GError **error);

/* An array of CsCandidate. */
GArray *cs_estimator_explain(const CsCommunicator *comm, const CsCall *call);

/* Warns if the estimator's figures for this group rest on no measurement. */
void cs_estimator_check_ground(const CsCommunicator *comm, GPtrArray *warnings);
