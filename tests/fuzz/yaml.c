/* Documents, read and written. */
#include "base/yaml.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GError) error = NULL;
    if (!text)
        return 0;
    g_autoptr(CsDoc) doc = cs_yaml_parse(text, "input", &error);
    fuzz_expect_verdict(doc != NULL, error);
    if (doc)
        g_free(cs_yaml_write(doc));
    return 0;
}
