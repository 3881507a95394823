/* The review of a text whose decoder has placed each token. Such a model seldom invents words. It
 * passes over clear speech with no sign of doubt, and now and then sticks on a token. */
#ifndef ASR_TRANSCRIBE_REVIEW_PLACED_H
#define ASR_TRANSCRIBE_REVIEW_PLACED_H

#include "transcribe/review/probe.h"

/* These take an aligned text, whose words are marked. */

/* The mean probability of its words' tokens; 0 if it has none. */
double placed_confidence(const Alignment *text);

/* The sum, over its different words, of how far each is likelier than a half. What such a model
 * makes of noise is a "Yeah." or a "Thank you.", which have little. */
double placed_evidence(const Alignment *text);

/* Takes out what is repeated faster than it could be said. */
void placed_drop_loops(const Model *model, Alignment *text);

/* The frames must have marks. */
bool placed_is_credible(const Alignment *text, MelFrames mel, SoundOpinion opinion);

enum { MAX_PLACED_GAPS = 7 };

/* Decodes by itself each stretch of speech in a window with marks that has no token, and puts in
 * what is credible. Returns how many long stretches stay without text, in `left_out`. */
int placed_fill_gaps(Prober *prober, const Window *window, Alignment *text,
                     FrameRange left_out[MAX_PLACED_GAPS]);

#endif
