/* Cuts a line of an nccl-tests log into words, less what launchers and terminals put into it: mpirun's tags and
 * srun's labels, wherever they fall, and colour codes. */
#pragma once

#include <glib.h>

/* Fills `words` with pointers into the line, which it writes over. */
void cs_nccl_words_split(char *line, GPtrArray *words);

/* The word at an index, or "" beyond the end. */
static inline const char *cs_nccl_word(const GPtrArray *words, guint index)
{
    return index < words->len ? g_ptr_array_index(words, index) : "";
}

/* Whether a word is an unsigned integer of at most 18 digits. */
gboolean cs_nccl_word_integer(const char *word, gint64 *value);
