/* Comma-separated values with a header line, as RFC 4180 has them. Each row is read as a mapping, so that fields.h
 * gives its values types and its errors a place. */
#pragma once

#include "base/doc.h"

/* A list of mappings from the header's names to the cells that are not empty, of the columns in `wanted` only. */
CsDoc *cs_csv_load(const char *path, const char *const *wanted, GError **error);
