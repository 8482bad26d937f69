#include "store/points.h"

#include <string.h>

#include "base/names.h"

void cs_point_free(CsPoint *point)
{
    g_strfreev(point->assignments);
    g_clear_pointer(&point->result, cs_result_free);
    g_clear_error(&point->problem);
    g_free(point);
}

CsStudy *cs_study_new(const char *command, const char *name, const char *identity, gint64 size)
{
    g_autofree char *all = identity ? g_strjoin("\n", command, name ? name : "", identity, NULL) : NULL;
    CsStudy *study = g_new(CsStudy, 1);
    *study = (CsStudy){all ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1) : g_uuid_string_random(),
                       g_strdup(command), g_strdup(name), size,
                       g_ptr_array_new_with_free_func((GDestroyNotify)cs_point_free)};
    return study;
}

void cs_study_free(CsStudy *study)
{
    g_free(study->uid);
    g_free(study->command);
    g_free(study->name);
    g_ptr_array_unref(study->points);
    g_free(study);
}

CsPoint *cs_study_add(CsStudy *study, gint64 position, const char *const *assignments)
{
    CsPoint *point = g_new0(CsPoint, 1);
    point->position = position;
    point->assignments = assignments ? g_strdupv((GStrv)assignments) : g_new0(char *, 1);
    g_ptr_array_add(study->points, point);
    return point;
}

static char *key_of(const char *assignment)
{
    return g_strndup(assignment, strcspn(assignment, "="));
}

GStrv cs_study_keys(const CsStudy *study)
{
    GPtrArray *keys = g_ptr_array_new();
    for (guint i = 0; i < study->points->len; i++) {
        for (char **assignment = cs_study_point(study, i)->assignments; *assignment; assignment++) {
            g_autofree char *key = key_of(*assignment);
            cs_names_intern(keys, key);
        }
    }
    g_ptr_array_add(keys, NULL);
    return (GStrv)g_ptr_array_free(keys, FALSE);
}

const char *cs_point_value(const CsPoint *point, const char *key)
{
    gsize length = strlen(key);
    for (char **assignment = point->assignments; *assignment; assignment++)
        if (!strncmp(*assignment, key, length) && (*assignment)[length] == '=')
            return *assignment + length + 1;
    return NULL;
}

static const char *last_part(const char *key)
{
    return strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
}

char *cs_point_label(const CsPoint *point, const char *const *keys)
{
    static const char *const self_evident[] = {"workload", "topology", "schedule", NULL};
    GString *label = g_string_new(NULL);
    for (char **assignment = point->assignments; *assignment; assignment++) {
        g_autofree char *key = key_of(*assignment);
        int alike = 0;
        if (!g_strv_contains(keys, key))
            continue;
        for (char **other = point->assignments; *other; other++) {
            g_autofree char *name = key_of(*other);
            alike += !strcmp(last_part(name), last_part(key));
        }
        g_string_append(label, label->len ? ", " : "");
        if (!g_strv_contains(self_evident, key))
            g_string_append_printf(label, "%s=", alike > 1 ? key : last_part(key));
        g_string_append(label, cs_point_value(point, key));
    }
    return g_string_free(label, FALSE);
}
