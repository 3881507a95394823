/* Stands in for as much of cuBLAS as the device uses. */
#ifndef ASR_TESTS_DEVICE_SHIM_CUBLAS_V2_H
#define ASR_TESTS_DEVICE_SHIM_CUBLAS_V2_H

#include "tests/device/shim/cuda_runtime.h"

typedef enum { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_INVALID_VALUE } cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T } cublasOperation_t;
typedef enum { CUDA_R_32F, CUDA_R_16BF } cudaDataType;
enum { CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT };

typedef struct ShimBlas *cublasHandle_t;

const char *cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t *handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size);
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_turn,
                            cublasOperation_t b_turn, int m, int n, int k, const void *alpha,
                            const void *a, cudaDataType a_type, int lda, const void *b,
                            cudaDataType b_type, int ldb, const void *beta, void *c,
                            cudaDataType c_type, int ldc, int compute, int algorithm);

#endif
