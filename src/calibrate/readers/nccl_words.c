#include "calibrate/readers/nccl_words.h"

#include <string.h>

#define DIGITS "0123456789"

/* `[1,0]<stdout>:`, or `[job@1,0]<stdout>:`. A tag can fall inside a number, so nothing takes its place. */
static void drop_tags_and_colours(char *line)
{
    char *to = line, *bracket = NULL;
    for (const char *from = line; *from;) {
        if (from[0] == '\033' && from[1] == '[') {
            from += 2 + strspn(from + 2, DIGITS ";");
            from += *from != '\0';
        } else if (*from == '<' && (!strncmp(from, "<stdout>:", 9) || !strncmp(from, "<stderr>:", 9))) {
            to = bracket && to[-1] == ']' ? bracket : to;
            bracket = NULL;
            from += 9;
        } else {
            bracket = *from == '[' ? to : bracket;
            *to++ = *from++;
        }
    }
    *to = '\0';
}

static gboolean is_label(const char *word)
{
    gsize digits = strspn(word, DIGITS);
    return digits && !strcmp(word + digits, ":");
}

void cs_nccl_words_split(char *line, GPtrArray *words)
{
    drop_tags_and_colours(line);
    g_ptr_array_set_size(words, 0);
    const char *label = NULL; /* that starts the line; it comes again, glued to a number, after a partial write */
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t|", &rest); word; word = strtok_r(NULL, " \t|", &rest)) {
        if (label && strlen(word) > strlen(label) && g_str_has_suffix(word, label) && strspn(word, DIGITS "-N"))
            word[strlen(word) - strlen(label)] = '\0';
        if (!is_label(word))
            g_ptr_array_add(words, word);
        else if (!label && !words->len)
            label = word;
    }
}

gboolean cs_nccl_word_integer(const char *word, gint64 *value)
{
    gsize digits = strspn(word, DIGITS);
    *value = g_ascii_strtoll(word, NULL, 10);
    return digits && digits <= 18 && !word[digits];
}
