#include "plot/plot.h"

#include "api/status.h"

asr_status asr_plot(asr_recognizer *recognizer, const asr_options *options, const char *path,
                    asr_plot_format format, void **bytes, size_t *size, asr_error *error)
{
    static bool (*const writers[])(const Plot *, Buffer *, Error *) = {
        [ASR_PLOT_PNG] = plot_write_png,
        [ASR_PLOT_SVG] = plot_write_svg,
        [ASR_PLOT_NPY] = plot_write_npy,
    };
    Error cause;
    Plot plot = {0};
    Buffer file = {0};
    bool usable = (path && (size_t)format < COUNT_OF(writers)) ||
                  FAIL(&cause, ASR_ERROR_USAGE, "a plot needs a path and an asr_plot_format");
    bool ok = usable && plot_make(&plot, recognizer, options, path, &cause) &&
              writers[format](&plot, &file, &cause);
    plot_free(&plot);
    if (!ok) buffer_free(&file);
    *bytes = file.data;
    *size = file.size;
    return api_status(ok, &cause, error);
}
