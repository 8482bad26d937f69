/* Turns a set of Chakra files into an unordered program, with a what-if applied. */
#pragma once

#include "workload/trace/chakra.h"
#include "workload/trace/what_if.h"

/* `notes` receives sentences on what was assumed. */
CsProgram *cs_chakra_program_build(const CsChakra *chakra, const CsWhatIf *what_if, GPtrArray *notes, GError **error);

/* One more than the highest rank that has a file or is in a group. */
int cs_chakra_world(const CsChakra *chakra);
