/* A model's shape from the config.json that Hugging Face's transformers library writes. */
#pragma once

#include "base/doc.h"

gboolean cs_hub_config_recognises(const CsDoc *doc);

/* The mapping that `model:` would hold. Each value keeps its place in the file. */
CsDoc *cs_hub_config_convert(const CsDoc *config, GError **error);
