/* A trace as it was recorded, for `inspect`. */
#pragma once

#include "report/render.h"
#include "study/recording.h"

/* CSV has the ranks alone. */
void cs_report_recording(GString *out, const CsRecording *recording, CsFormat format);
