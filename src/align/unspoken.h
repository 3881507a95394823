/* Tells which parts of a script were not spoken, and which speech is not in it. */
#ifndef ASR_ALIGN_UNSPOKEN_H
#define ASR_ALIGN_UNSPOKEN_H

#include "align/gaps.h"
#include "base/notes.h"

/* Both are steps of reference_time. The first leaves out the notes, and the headings and remarks
 * that were not heard. The second gives the sentences in a gap their fate. */
void unspoken_drop_asides(Reference *reference);
void unspoken_judge(Reference *reference, const TextGap *gap);

/* Whether a gap of a timed reference has speech that is not in the text, and where. */
bool unscripted_speech(const Reference *reference, const TextGap *gap, asr_range *span);

/* Makes a note of each passage that only one of the two has, in order, and then of the asides. */
void unspoken_report(const Reference *reference, const char *text, const char *audio, Notes notes);

#endif
