/* Describes the fields of a plain struct once, so that the database and the reports can both walk it. */
#pragma once

#include <glib.h>

typedef enum {
    CS_FIELD_TEXT,    /* const char *, or NULL */
    CS_FIELD_INT,     /* gint64 */
    CS_FIELD_ID,      /* gint64, where 0 means none */
    CS_FIELD_BOOL,    /* gint64 */
    CS_FIELD_BYTES,   /* gint64; -1 means none */
    CS_FIELD_TIME,    /* gint64 nanoseconds, stored and printed as microseconds; -1 means none */
    CS_FIELD_REAL,    /* double; NAN means none */
    CS_FIELD_PERCENT, /* double: a fraction, shown to people as a percentage */
} CsFieldType;

typedef struct {
    const char *key;   /* in JSON, CSV and SQL */
    const char *title; /* in a table for people; NULL leaves the field out of it */
    CsFieldType type;
    gsize offset;
} CsField;

typedef struct {
    const char *name;
    gsize size;
    const CsField *fields; /* ends with a NULL key */
} CsRecordType;

#define CS_FIELD(record, member, key, title, type)                                                                     \
    {                                                                                                                  \
        key, title, CS_FIELD_##type, offsetof(record, member)                                                          \
    }
#define CS_RECORD_FIELD(type, record, field) G_STRUCT_MEMBER(type, (record), (field)->offset)

static inline GArray *cs_record_array_new(const CsRecordType *type)
{
    return g_array_new(FALSE, TRUE, (guint)type->size);
}

static inline gpointer cs_record_at(const CsRecordType *type, const GArray *records, guint index)
{
    return records->data + index * type->size;
}
