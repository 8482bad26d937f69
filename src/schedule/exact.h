/* Branch and bound over the orders of a small program that every rank runs alike.
 *
 * The first stage solves a relaxation in which nothing slows anything else and memory is free. Its optimum bounds every
 * order from below, and is the answer where the engine agrees with it. Otherwise a second stage puts every order that
 * the relaxation cannot rule out to the engine. Both are exponential, and stop when the budget is spent. */
#pragma once

#include "schedule/search.h"

/* Offers what it finds to the search. Returns a lower bound on all orders, or 0 if it proved none. */
gint64 cs_exact_solve(CsSearch *search, gint64 budget);
