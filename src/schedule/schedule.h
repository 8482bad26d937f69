/* The schedules by name. Each is a row of the table in schedule.c. */
#pragma once

#include "engine/engine.h"
#include "schedule/buckets.h"

typedef struct {
    const CsJob *job;
    gint64 memory_limit;
    gint64 bound_ns; /* from bound.h: a search stops there */
    int effort;
    gboolean bucketing;
} CsScheduleRequest;

typedef struct {
    const CsJob *job; /* the request's, or `own_job` */
    CsOrder *order;
    CsBuckets buckets;      /* all NULL unless the schedule buckets */
    CsProgram *own_program; /* of `own_job`, unless that is the buckets' */
    CsJob *own_job;
    gint64 proven_ns; /* a lower bound that the search proved on its way, or 0 */
} CsSchedule;

enum { CS_SCHEDULE_PROGRAM, CS_SCHEDULE_SERIAL, CS_SCHEDULE_BEST = 6 };

/* Indices are into this list. All but the last are baselines. */
extern const char *const cs_schedule_names[];

gboolean cs_schedule_parse(const char *name, int *index, GError **error);
CsSchedule *cs_schedule_new(int index, const CsScheduleRequest *request, GError **error);
void cs_schedule_free(CsSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsSchedule, cs_schedule_free)
