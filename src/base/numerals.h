/* Numbers as spreadsheets write them in different countries: 1,234.5 and 1.234,5 and 1 234,5. */
#pragma once

#include <glib.h>

/* The decimal mark that a text proves, '.' or ','; or 0 if it has none, could have either, or is no number. */
char cs_numerals_mark(const char *text);

/* Rewrites a number with that decimal mark to the plain form, in place. Any other text stays as it is, and so does a
 * number that needs the mark when `mark` is 0. */
void cs_numerals_make_plain(char *text, char mark);
