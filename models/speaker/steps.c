#include "models/speaker/steps.h"

#include <string.h>

Tensor step_unfold(Context *context, Tensor x, int first, int rows, int taps, int stride)
{
    Tensor out = context_tensor(context, rows, taps * x.cols, false);
    size_t row_size = x.cols * sizeof(float);
    for (int r = 0; out.data && r < rows; r++, first += stride) {
        int begin = MAX(first, 0), end = MIN(first + taps, x.rows);
        if (end - begin < taps) memset(tensor_row(out, r), 0, taps * row_size);
        if (begin < end) {
            memcpy(tensor_row(out, r) + (begin - first) * x.cols, tensor_row(x, begin),
                   (end - begin) * row_size);
        }
    }
    return out;
}

Tensor step_rectify(Tensor x, float slope)
{
    size_t count = x.data ? (size_t)x.rows * x.cols : 0;
    for (size_t i = 0; i < count; i++) x.data[i] = MAX(x.data[i], slope * x.data[i]);
    return x;
}

void step_sum_rows(Tensor x, int first, int count, float *sums)
{
    memset(sums, 0, x.cols * sizeof *sums);
    for (int r = first; r < first + count; r++) step_add(sums, tensor_row(x, r), x.cols);
}
