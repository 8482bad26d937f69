/* What the libFuzzer targets share. Each file here is one target; scripts/fuzz.sh builds and runs them. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a reader would get it; or NULL, also for one that could name a file outside the working folder. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    g_autofree char *text = cs_text_decode((const char *)data, size, NULL);
    gboolean wanders = text && (strstr(text, "/dev") || strstr(text, "/proc") || strstr(text, "/sys"));
    return wanders ? NULL : g_steal_pointer(&text);
}

/* A reader either succeeds or says why not. */
static inline void fuzz_expect_verdict(gboolean succeeded, const GError *error)
{
    g_assert(succeeded ? !error : error && *error->message);
}
