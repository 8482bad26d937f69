/* The SQLite export of an Nsight Systems report. It gives no sizes, groups or ranks: its GPUs are numbered in the order
 * of their devices. */
#pragma once

#include "workload/trace/profile.h"

/* Whether an SQLite file is an export, or may be a damaged one. */
gboolean cs_nsys_recognises(const char *path);

gboolean cs_nsys_read(CsProfile *profile, const char *path, GError **error);
gboolean cs_nsys_read_bytes(CsProfile *profile, const char *name, const void *bytes, gsize length, GError **error);
