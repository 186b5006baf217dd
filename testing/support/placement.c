#include "config.h"

#include "placement.h"

#include <string.h>

#if HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

scalift_handle *test_handle(void)
{
    static scalift_handle *handle;
    if (!handle && !MUST_SUCCEED(scalift_create(&handle, 0, NULL)))
        MPI_Abort(MPI_COMM_WORLD, 1);
    return handle;
}

bool backend_has_block_scales(void)
{
#if HAVE_CUDA && CUDART_VERSION < 12090
    return test_settings.backend != BACKEND_CUDA;
#else
    return true;
#endif
}

static void copy_bytes(void *to, const void *from, size_t bytes)
{
#if HAVE_CUDA
    if (test_settings.backend == BACKEND_CUDA) {
        EXPECT(!cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy failed");
        return;
    }
#endif
    memcpy(to, from, bytes);
}

char *move_to(test_matrix *a, place where)
{
    char *old_data = a->data;
    void *moved = NULL;
    if (where == IN_MALLOC || !a->bytes)
        return old_data;
#if HAVE_CUDA
    if (where == IN_MANAGED && test_settings.backend == BACKEND_CUDA)
        EXPECT(!cudaMallocManaged(&moved, a->bytes, cudaMemAttachGlobal), "cudaMallocManaged failed");
#endif
    if (!moved && !MUST_SUCCEED(scalift_malloc(
                      test_handle(), where == IN_SHARED ? SCALIFT_MEMORY_HOST : SCALIFT_MEMORY_DEVICE,
                      a->bytes, &moved)))
        MPI_Abort(MPI_COMM_WORLD, 1);
    a->data = moved;
    copy_bytes(a->data, old_data, a->bytes);
    return old_data;
}

void bring_back(test_matrix *a, char *old_data)
{
    if (a->data == old_data)
        return;
    copy_bytes(old_data, a->data, a->bytes);
    MUST_SUCCEED(scalift_free(a->data));
    a->data = old_data;
}

place operand_places[3];
static char *old_data[3];

void move_operands(test_matrix *operands)
{
    for (int i = 0; i < 3; i++)
        old_data[i] = move_to(&operands[i], operand_places[i]);
    test_settings.device_pointers = true;
}

void fetch_operands(test_matrix *operands)
{
    test_settings.device_pointers = false;
    for (int i = 0; i < 3; i++)
        bring_back(&operands[i], old_data[i]);
}
