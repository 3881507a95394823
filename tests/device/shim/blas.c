/* cuBLAS's product, as its manual defines it: C = alpha op(A) op(B) + beta C, all by columns. */
#include <stdlib.h>

#include "tests/device/shim/cublas_v2.h"
#include "tests/device/shim/shim.h"

struct ShimBlas {
    cudaStream_t stream;
};

typedef struct {
    const void *data;
    cudaDataType type;
    bool turned;
    size_t rows, columns, leading; /* the first two are those after the turn */
} Matrix;

typedef struct {
    Matrix a, b, c;
    float alpha, beta;
} Gemm;

static bool is_sound(Matrix matrix)
{
    size_t rows = matrix.turned ? matrix.columns : matrix.rows;
    size_t columns = matrix.turned ? matrix.rows : matrix.columns;
    size_t each = matrix.type == CUDA_R_16BF ? sizeof(uint16_t) : sizeof(float);
    return matrix.leading >= rows && (uintptr_t)matrix.data % each == 0 &&
           shim_on_gpu(matrix.data, ((columns - 1) * matrix.leading + rows) * each);
}

static float cell_of(const Matrix *matrix, size_t row, size_t column)
{
    size_t at = matrix->turned ? row * matrix->leading + column : column * matrix->leading + row;
    if (matrix->type == CUDA_R_32F) return ((const float *)matrix->data)[at];
    return shim_float((uint32_t)((const uint16_t *)matrix->data)[at] << 16);
}

/* is_sound has checked the bounds, and this loop is most of a test's time. */
__attribute__((no_sanitize("address", "undefined"))) static void
add_multiple(float *restrict out, const float *restrict x, float factor, size_t count)
{
    for (size_t i = 0; i < count; i++) out[i] += factor * x[i];
}

static void run_gemm(const void *arguments)
{
    const Gemm *gemm = arguments;
    size_t rows = gemm->c.rows, depth = gemm->a.columns;
    float *a = malloc(rows * depth * sizeof *a);
    if (!a) shim_abort("out of memory");
    for (size_t k = 0; k < depth; k++) {
        for (size_t i = 0; i < rows; i++) a[k * rows + i] = cell_of(&gemm->a, i, k);
    }
    for (size_t j = 0; j < gemm->c.columns; j++) {
        float *c = (float *)gemm->c.data + j * gemm->c.leading;
        for (size_t i = 0; i < rows; i++) c[i] = gemm->beta == 0 ? 0 : gemm->beta * c[i];
        for (size_t k = 0; k < depth; k++)
            add_multiple(c, a + k * rows, gemm->alpha * cell_of(&gemm->b, k, j), rows);
    }
    free(a);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_turn,
                            cublasOperation_t b_turn, int m, int n, int k, const void *alpha,
                            const void *a, cudaDataType a_type, int lda, const void *b,
                            cudaDataType b_type, int ldb, const void *beta, void *c,
                            cudaDataType c_type, int ldc, int compute, int algorithm)
{
    (void)compute, (void)algorithm;
    Gemm gemm = {{a, a_type, a_turn == CUBLAS_OP_T, m, k, lda},
                 {b, b_type, b_turn == CUBLAS_OP_T, k, n, ldb},
                 {c, c_type, false, m, n, ldc},
                 *(const float *)alpha,
                 *(const float *)beta};
    if (a_type != b_type || c_type != CUDA_R_32F || !is_sound(gemm.a) || !is_sound(gemm.b) ||
        !is_sound(gemm.c))
        return CUBLAS_STATUS_INVALID_VALUE;
    shim_enqueue(handle->stream, run_gemm, &gemm, sizeof gemm);
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "an invalid value";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    *handle = calloc(1, sizeof **handle);
    if (!*handle) shim_abort("out of memory");
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size)
{
    (void)handle;
    return shim_on_gpu(workspace, size) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
