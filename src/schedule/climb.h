/* Improves a search's order by trial: a task moves up or down, with what is tied to it, and the move stays unless the
 * engine finds it worse. The random choices have a fixed seed. */
#pragma once

#include "schedule/search.h"

/* Stops when `budget` more is spent, when the time reaches `enough_ns`, or when it has long gained nothing. */
void cs_climb(CsSearch *search, gint64 budget, gint64 enough_ns);
