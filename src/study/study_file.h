/* A sweep written down, as `kind: study`. Its paths are relative to the file. */
#pragma once

#include "study/sweep.h"

typedef struct {
    CsArena *arena;
    const char *name, *topology, *schedule, *estimator, *memory_limit; /* NULL where the file is silent */
    GStrv workloads;
    GPtrArray *settings; /* CsSetting */
    GHashTable *places;  /* where each was written, by its text */
} CsStudyFile;

/* Whether a path holds a study, and not a workload. */
gboolean cs_study_file_recognises(const char *path);

/* Adds the file's axes to `sweep`. They yield to those that are added later. */
CsStudyFile *cs_study_file_load(const char *path, CsSweep *sweep, GError **error);
void cs_study_file_free(CsStudyFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsStudyFile, cs_study_file_free)

/* If an error is about one of the file's settings, makes it name its place. Yields FALSE. */
gboolean cs_study_file_blame(const CsStudyFile *file, GError **error);
