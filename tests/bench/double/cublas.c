/* cuBLASLt. A product is checked and timed, but not computed. */
#include <cublasLt.h>

#include "double.h"

#define CHOSEN 0x616c676fU

/* A product is quicker while a long one still has the GPU's highest clock, and if it finds its weights in L2. */
enum { LONG_US = 100, BOOSTED_US = 300000, L2_BYTES = 126 << 20 };

typedef struct {
    cublasComputeType_t arithmetic;
    int32_t transpose_a;
    const void *cached_weights;
    double worked_us;
} Operation;

typedef struct {
    cudaDataType type;
    gint64 rows, columns, stride;
} Layout;

static void *new_handle(const void *value, size_t bytes)
{
    current_device()->handles++;
    return g_memdup2(value, bytes);
}

static cublasStatus_t free_handle(void *handle)
{
    current_device()->handles--;
    g_free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasLtGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "failure";
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    *lightHandle = new_handle(&current_device()->index, sizeof(int));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle)
{
    expect_no_gpu_waits_for_us("cublasLtDestroy");
    return free_handle(lightHandle);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *matmulDesc, cublasComputeType_t computeType,
                                        cudaDataType_t scaleType)
{
    RULE(scaleType == CUDA_R_32F, "fp32 arithmetic takes fp32 scales");
    *matmulDesc = new_handle(&(Operation){computeType, CUBLAS_OP_N}, sizeof(Operation));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc, cublasLtMatmulDescAttributes_t attr,
                                              const void *buf, size_t sizeInBytes)
{
    RULE(attr == CUBLASLT_MATMUL_DESC_TRANSA && sizeInBytes == sizeof(int32_t),
         "an attribute is unknown, or of the wrong size");
    memcpy(&((Operation *)matmulDesc)->transpose_a, buf, sizeInBytes);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmulDesc)
{
    return free_handle(matmulDesc);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *matLayout, cudaDataType type, uint64_t rows,
                                          uint64_t cols, int64_t ld)
{
    RULE(rows && cols && ld >= (int64_t)rows, "a matrix is empty, or its columns overlap");
    *matLayout = new_handle(&(Layout){type, (gint64)rows, (gint64)cols, ld}, sizeof(Layout));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t matLayout)
{
    return free_handle(matLayout);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *pref)
{
    *pref = new_handle(&(uint64_t){0}, sizeof(uint64_t));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr, const void *buf,
                                                    size_t sizeInBytes)
{
    RULE(attr == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES && sizeInBytes == sizeof(uint64_t),
         "a preference is unknown, or of the wrong size");
    memcpy(pref, buf, sizeInBytes);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref)
{
    return free_handle(pref);
}

static CsDtype dtype_of(const Layout *layout)
{
    switch (layout->type) {
    case CUDA_R_16BF:
        return CS_DTYPE_BF16;
    case CUDA_R_16F:
        return CS_DTYPE_FP16;
    case CUDA_R_8F_E4M3:
        return CS_DTYPE_FP8;
    default:
        RULE(layout->type == CUDA_R_32F, "the double does not know this type");
        return CS_DTYPE_FP32;
    }
}

static CsKernel product_of(const Operation *operation, const Layout *a, const Layout *b, const Layout *c,
                           const Layout *d)
{
    CsDtype dtype = dtype_of(a);
    bool transposed = operation->transpose_a == CUBLAS_OP_T;
    RULE((transposed ? a->rows : a->columns) == b->rows && (transposed ? a->columns : a->rows) == d->rows &&
             b->columns == d->columns && c->rows == d->rows && c->columns == d->columns,
         "the matrices' shapes do not fit");
    RULE(a->type == b->type && c->type == d->type && d->type == (dtype == CS_DTYPE_FP8 ? CUDA_R_16BF : a->type),
         "the matrices' types do not fit");
    RULE(operation->arithmetic == (dtype == CS_DTYPE_FP32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F),
         "the arithmetic does not fit the type");
    RULE(dtype != CS_DTYPE_FP8 || (transposed && a->stride % 16 == 0 && b->stride % 16 == 0 && d->stride % 8 == 0),
         "fp8 needs A transposed, and columns aligned to 16 bytes");
    return cs_kernel_matmul(dtype, d->columns, d->rows, b->rows, 1, cs_dtype_bytes(dtype_of(d)));
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc,
                                              cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                              cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                              cublasLtMatmulPreference_t preference, int requestedAlgoCount,
                                              cublasLtMatmulHeuristicResult_t heuristicResultsArray[],
                                              int *returnAlgoCount)
{
    RULE(*(int *)lightHandle == current_device()->index && requestedAlgoCount > 0,
         "the handle is another device's, or nothing is asked for");
    CsKernel kernel =
        product_of((Operation *)operationDesc, (Layout *)Adesc, (Layout *)Bdesc, (Layout *)Cdesc, (Layout *)Ddesc);
    if (kernel.dtype == CS_DTYPE_FP8 && machine()->gpu.compute_capability < 89)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    uint64_t workspace = *(uint64_t *)preference;
    heuristicResultsArray[0] = (cublasLtMatmulHeuristicResult_t){{{CHOSEN, workspace}}, workspace};
    *returnAlgoCount = 1;
    return CUBLAS_STATUS_SUCCESS;
}

static size_t bytes_of(const Layout *layout)
{
    return layout->stride * layout->columns * cs_dtype_bytes(dtype_of(layout));
}

static void expect_matrix(const void *start, const Layout *layout)
{
    RULE(!allocation_of(start, bytes_of(layout))->pinned && (uintptr_t)start % 256 == 0,
         "a matrix is on the host, or less aligned than the heuristic assumed");
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc, const void *alpha,
                              const void *A, cublasLtMatrixLayout_t Adesc, const void *B, cublasLtMatrixLayout_t Bdesc,
                              const void *beta, const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo, void *workspace,
                              size_t workspaceSizeInBytes, cudaStream_t stream)
{
    RULE(*(int *)lightHandle == current_device()->index, "the handle is another device's");
    RULE(*(const float *)alpha == 1 && *(const float *)beta == 0, "this is not a plain product");
    RULE(algo->data[0] == CHOSEN && algo->data[1] <= workspaceSizeInBytes && (uintptr_t)workspace % 256 == 0 &&
             !allocation_of(workspace, workspaceSizeInBytes)->pinned,
         "the algorithm is not the heuristic's, or lacks its workspace");
    RULE(D != A && D != B && (C != D || Cdesc == Ddesc), "the result overlaps an operand");
    expect_matrix(A, (Layout *)Adesc);
    expect_matrix(B, (Layout *)Bdesc);
    expect_matrix(C, (Layout *)Cdesc);
    expect_matrix(D, (Layout *)Ddesc);
    Op op = kernel_op(
        product_of((Operation *)computeDesc, (Layout *)Adesc, (Layout *)Bdesc, (Layout *)Cdesc, (Layout *)Ddesc));
    Operation *operation = (Operation *)computeDesc;
    bool cached = A == operation->cached_weights && bytes_of((Layout *)Adesc) <= L2_BYTES;
    op.us *= cached || (op.us > LONG_US && operation->worked_us < BOOSTED_US) ? 0.9 : 1;
    operation->cached_weights = A;
    operation->worked_us += op.us;
    op.identity = (uintptr_t)computeDesc;
    enqueue(stream, op);
    return CUBLAS_STATUS_SUCCESS;
}
