/* Draws a script with gnuplot. The file's ending picks the format: .png, .svg, .pdf, or .gp for the script itself. */
#pragma once

#include <glib.h>

/* Okabe and Ito's palette, which colour-blind readers can tell apart. */
#define CS_BLUE "#0072B2"
#define CS_SKY "#56B4E9"
#define CS_GREEN "#009E73"
#define CS_ORANGE "#E69F00"
#define CS_VERMILLION "#D55E00"
#define CS_PURPLE "#CC79A7"
#define CS_YELLOW "#F0E442"
#define CS_GREY "#9AA0A6"
#define CS_INK "#202124"

enum { CS_PLOT_WIDTH = 1600 };

/* Checks the ending and the folder, before work is spent on the picture. */
gboolean cs_gnuplot_check_path(const char *path, GError **error);

/* Appends text as a gnuplot string in which nothing is interpreted. */
void cs_gnuplot_quote(GString *script, const char *text);

/* `height` is in pixels, at CS_PLOT_WIDTH across. An old file is replaced only by a finished picture. */
gboolean cs_gnuplot_draw(const GString *script, int height, const char *path, GError **error);
