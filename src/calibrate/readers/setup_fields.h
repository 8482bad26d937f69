/* The keys of a collective's measurement, which CSV and collsim-bench's lines share. */
#pragma once

#include "base/fields.h"
#include "calibrate/measurements.h"

/* Reads collective, nodes, ranks_per_node, algorithm, protocol and size_bytes. Only the last is required. */
void cs_setup_fields_read(CsMeasurements *measurements, CsFields *fields, CsMeasurement *row);

/* A required time above zero: a number of microseconds, or one with its unit. */
double cs_setup_fields_time(CsFields *fields, const char *key);
