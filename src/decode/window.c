#include "decode/window.h"

double window_time(const Window *window, int frame)
{
    if (window->source) return 0;
    int within = MIN(frame, window->mel.count - 1);
    int64_t source = window->mel.marks ? window->mel.marks[within].source + frame - within
                                       : window->first_frame + frame;
    return window->settings->start + (double)source / MEL_FRAMES_PER_SECOND;
}

double window_end_time(const Window *window, int frame)
{
    if (!window->mel.marks || !frame) return window_time(window, frame);
    int64_t last = window->mel.marks[MIN(frame, window->mel.count) - 1].source;
    return window->settings->start + (double)(last + 1) / MEL_FRAMES_PER_SECOND;
}
