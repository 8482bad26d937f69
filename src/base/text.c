#include "base/text.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static const char *guess_encoding(const char *bytes, gsize length)
{
    if (length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1])))
        return "UTF-16LE";
    if (length >= 2 && (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    return g_utf8_validate_len(bytes, length, NULL) ? NULL : "WINDOWS-1252";
}

/* What a character that editors and web pages slip in stands for: its ASCII, 0 for nothing, or -1 for itself. */
static int plain_form(gunichar character)
{
    switch (character) {
    case 0xfeff: /* byte-order mark */
    case 0x200b: /* zero-width space */
    case 0x1a:   /* the DOS end of file */
        return 0;
    case 0xa0:
    case 0x2009:
    case 0x202f:
        return ' ';
    case 0x2018:
    case 0x2019:
        return '\'';
    case 0x201c:
    case 0x201d:
        return '"';
    default:
        return -1;
    }
}

static void make_plain(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        const char *next = g_utf8_next_char(in);
        int plain = (guchar)*in >= 0x80 || *in == 0x1a ? plain_form(g_utf8_get_char(in)) : -1;
        if (*in == '\r')
            plain = in[strspn(in, "\r") == 2 ? 2 : 1] == '\n' ? 0 : '\n';
        if (plain > 0)
            *out++ = (char)plain;
        while (plain < 0 && in < next)
            *out++ = *in++;
        in = next;
    }
    *out = '\0';
}

char *cs_text_decode(const char *bytes, gsize length, GError **error)
{
    const char *encoding = guess_encoding(bytes, length);
    g_autofree char *text = encoding ? g_convert(bytes, (gssize)length, "UTF-8", encoding, NULL, &length, NULL)
                                     : g_strndup(length ? bytes : "", length);
    if (!text || strlen(text) != length) {
        cs_fail(error, "not a text file");
        return NULL;
    }
    make_plain(text);
    return g_steal_pointer(&text);
}

/* Returns what went wrong, or NULL. What is too large, or plainly no text, is not read to its end. */
static const char *read_all(FILE *file, GString *bytes)
{
    static const char too_large[] = "larger than the limit of 1 GiB", nothing[4] = {0};
    struct stat status;
    char block[1U << 16U];
    if (!fstat(fileno(file), &status) && status.st_size > (off_t)CS_TEXT_LIMIT)
        return too_large;
    for (gsize got; (got = fread(block, 1, sizeof block, file)) > 0;) {
        if (bytes->len + got > CS_TEXT_LIMIT)
            return too_large;
        if (got >= sizeof nothing && !memcmp(block, nothing, sizeof nothing))
            return "not a text file";
        g_string_append_len(bytes, block, (gssize)got);
    }
    return ferror(file) ? g_strerror(errno) : NULL;
}

char *cs_text_load(const char *path, GError **error)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        cs_fail(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    const char *problem = read_all(file, bytes);
    fclose(file);
    if (problem) {
        cs_fail(error, "%s: %s", path, problem);
        return NULL;
    }
    char *text = cs_text_decode(bytes->str, bytes->len, error);
    if (!text)
        g_prefix_error(error, "%s: ", path);
    return text;
}

gboolean cs_text_save(const char *path, const char *bytes, gsize length, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        FILE *file = fopen(path, "wb");
        gboolean written = file && fwrite(bytes, 1, length, file) == length;
        if ((file && fclose(file)) || !written)
            return cs_fail_as(error, CS_ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
        return TRUE;
    }
    g_autoptr(GFile) file = g_file_new_for_path(path);
    if (!g_file_replace_contents(file, bytes, length, NULL, FALSE, G_FILE_CREATE_NONE, NULL, NULL, &cause))
        return cs_fail_as(error, CS_ERROR_SYSTEM, "cannot write %s: %s", path, cause->message);
    return TRUE;
}

gboolean cs_text_check_writable(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!*path)
        return cs_fail(error, "cannot write a file with an empty name");
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return cs_fail(error, "cannot write %s: it is a folder", path);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return cs_fail(error, "cannot write %s: there is no folder %s", path, folder);
    if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK))
        return cs_fail_as(error, CS_ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
    return TRUE;
}

gboolean cs_text_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *cs_text_next_line(char **cursor)
{
    char *line = *cursor;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\n");
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return line;
}
