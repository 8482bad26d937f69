#include "report/gnuplot.h"

#include <gio/gio.h>
#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"

typedef enum { PNG, SVG, PDF, SCRIPT } Format;

static int format_of(const char *path)
{
    static const char *const endings[] = {".png", ".svg", ".pdf", ".gp", NULL};
    const char *ending = strrchr(path, '.');
    return ending ? cs_names_find(endings, ending) : -1;
}

gboolean cs_gnuplot_check_path(const char *path, GError **error)
{
    return (format_of(path) >= 0 || cs_fail(error, "%s: a picture's name ends in .png, .svg, .pdf or .gp", path)) &&
           cs_text_check_writable(path, error);
}

void cs_gnuplot_quote(GString *script, const char *text)
{
    /* Between single quotes gnuplot expands no backticks, macros or escapes; `noenhanced` rules out its markup. */
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_string_append_c(script, '\'');
    for (const char *at = valid; *at; at++) {
        if (*at == '\'')
            g_string_append(script, "’");
        else
            g_string_append_c(script, g_ascii_iscntrl(*at) ? ' ' : *at);
    }
    g_string_append_c(script, '\'');
}

static GString *add_preamble(const GString *script, Format format, int height)
{
    GString *whole = g_string_new("set encoding utf8\n");
    if (format == PDF)
        g_string_append_printf(whole,
                               "set terminal pdfcairo size %.2fin,%.2fin font 'sans,13' fontscale 0.75 noenhanced\n",
                               CS_PLOT_WIDTH / 96.0, height / 96.0);
    else
        g_string_append_printf(whole, "set terminal %s size %d,%d font 'sans,13' %s background 'white' noenhanced\n",
                               format == SVG ? "svg" : "pngcairo", CS_PLOT_WIDTH, height,
                               format == SVG ? "fontscale 1.33" : "");
    g_string_append(whole, "set border 1 lc rgb '#5F6368'\nset tics nomirror out textcolor rgb '" CS_INK "'\n");
    return g_string_append(whole, script->str);
}

gboolean cs_gnuplot_draw(const GString *script, int height, const char *path, GError **error)
{
    if (!cs_gnuplot_check_path(path, error))
        return FALSE;
    g_autoptr(GString) whole = add_preamble(script, (Format)format_of(path), height);
    if (format_of(path) == SCRIPT)
        return cs_text_save(path, whole->str, whole->len, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSubprocess) gnuplot = g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                                          G_SUBPROCESS_FLAGS_STDERR_PIPE,
                                                      &cause, "gnuplot", "--default-settings", NULL);
    if (!gnuplot)
        return cs_fail_as(error, CS_ERROR_SYSTEM,
                          "cannot draw %s without gnuplot: install it (gnuplot-nox on Debian and "
                          "Ubuntu), or write a .gp file and draw that elsewhere",
                          path);
    g_autoptr(GBytes) input = g_bytes_new_static(whole->str, whole->len);
    g_autoptr(GBytes) picture = NULL;
    g_autoptr(GBytes) messages = NULL;
    if (!g_subprocess_communicate(gnuplot, input, NULL, &picture, &messages, &cause))
        return cs_fail_as(error, CS_ERROR_SYSTEM, "gnuplot could not draw %s: %s", path, cause->message);
    if (!g_subprocess_get_successful(gnuplot) || !g_bytes_get_size(picture)) {
        g_autofree char *said = g_strndup(g_bytes_get_data(messages, NULL), g_bytes_get_size(messages));
        return cs_fail_as(error, CS_ERROR_SYSTEM, "gnuplot could not draw %s: %s", path,
                          said ? g_strstrip(said) : "no output");
    }
    return cs_text_save(path, g_bytes_get_data(picture, NULL), g_bytes_get_size(picture), error);
}
