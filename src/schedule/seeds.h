/* Offers a search the orders that can be built outright: lean ones, and greedy ones under several notions of urgency
 * and several prefetch distances. */
#pragma once

#include "schedule/search.h"

/* `thorough` tries about four times as many. */
void cs_seeds_offer(CsSearch *search, gboolean thorough);

/* Offers the greedy order that follows the best so far, with its urgencies disturbed at random. */
gboolean cs_seeds_offer_variation(CsSearch *search, GRand *random);
