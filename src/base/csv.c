#include "base/csv.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"

typedef struct {
    const char *at, *line_start;
    CsPlace place; /* of the cell that was read last */
    int line;
} Reader;

/* Reads a cell, and returns what ended it: a comma, a line end, or a quote that is never closed. */
static char read_cell(Reader *reader, GString *cell)
{
    gboolean quoted = FALSE;
    reader->place.line = reader->line;
    reader->place.column = (int)(reader->at - reader->line_start) + 1;
    g_string_truncate(cell, 0);
    while (*reader->at) {
        char next = *reader->at++;
        if (next == '\n') {
            reader->line++;
            reader->line_start = reader->at;
        }
        if (!quoted && (next == ',' || next == '\n'))
            return next;
        if (next != '"' || (!quoted && cell->len))
            g_string_append_c(cell, next);
        else if (quoted && *reader->at == '"')
            g_string_append_c(cell, *reader->at++);
        else
            quoted = !quoted;
    }
    return quoted ? '"' : '\n';
}

static CsDoc *read_row(Reader *reader, GError **error)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    g_autoptr(CsDoc) row = cs_doc_new(CS_DOC_LIST, (CsPlace){reader->place.file, reader->line, 1});
    for (char end = ','; end == ',';) {
        end = read_cell(reader, cell);
        cs_doc_append(row, NULL, reader->place, cs_doc_new_scalar(g_strstrip(cell->str), reader->place));
        if (end == '"') {
            cs_doc_fail(row, error, "a quote is never closed");
            return NULL;
        }
    }
    return g_steal_pointer(&row);
}

CsDoc *cs_csv_load(const char *path, const char *const *wanted, GError **error)
{
    g_autofree char *text = cs_text_load(path, error);
    if (!text)
        return NULL;
    g_autoptr(GRefString) file = g_ref_string_new(path);
    Reader reader = {text, text, {file, 1, 1}, 1};
    g_autoptr(CsDoc) rows = cs_doc_new(CS_DOC_LIST, reader.place);
    g_autoptr(CsDoc) header = read_row(&reader, error);
    while (header && *reader.at) {
        g_autoptr(CsDoc) cells = read_row(&reader, error);
        if (!cells)
            return NULL;
        if (cs_doc_length(cells) == 1 && !*cs_doc_at(cells, 0)->text)
            continue;
        if (cs_doc_length(cells) != cs_doc_length(header)) {
            cs_doc_fail(cells, error, "%d cells under a header of %d", cs_doc_length(cells), cs_doc_length(header));
            return NULL;
        }
        CsDoc *row = cs_doc_new(CS_DOC_MAP, cells->place);
        cs_doc_append(rows, NULL, cells->place, row);
        for (int i = 0; i < cs_doc_length(cells); i++) {
            const CsDoc *cell = cs_doc_at(cells, i);
            if (*cell->text && cs_names_find(wanted, cs_doc_at(header, i)->text) >= 0)
                cs_doc_append(row, cs_doc_at(header, i)->text, cell->place, cs_doc_copy(cell));
        }
        row->parent = NULL; /* a row's place is its line, not its index */
    }
    return header ? g_steal_pointer(&rows) : NULL;
}
