/* Puts finished segments into one Chinese script. */
#ifndef ASR_TRANSCRIBE_SEGMENTS_CHINESE_SCRIPT_H
#define ASR_TRANSCRIBE_SEGMENTS_CHINESE_SCRIPT_H

#include "text/chinese.h"
#include "transcribe/segments/segments.h"

/* Converts their text, words and alternatives, if the window's text is Chinese. Their tokens stay
 * as the model wrote them. */
bool segments_unify_script(ChineseConverter *converter, const Model *model, const Window *window,
                           SegmentQueue *segments, Error *error);

#endif
