/* NCCL's topology XML, and the output of nvidia-smi. */
#include "cluster/import/reading.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    if (!text)
        return 0;
    g_autoptr(GError) error = NULL;
    CsReading reading;
    CsTopology *topology = cs_reading_parse(text, "input", &reading, &error)
                               ? cs_reading_to_topology(&reading, "input", NULL, NULL, &error)
                               : NULL;
    fuzz_expect_verdict(topology != NULL, error);
    g_clear_pointer(&topology, cs_topology_free);
    return 0;
}
