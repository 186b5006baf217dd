// The instructions for which CUDA C++ has no plain name.
#ifndef SCALIFT_INSTRUCTIONS_CUH
#define SCALIFT_INSTRUCTIONS_CUH

__device__ inline int load_acquire(const int *counter)
{
    int value;
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
    return value;
}

__device__ inline void store_release(int *counter, int value)
{
    asm volatile("st.release.gpu.b32 [%0], %1;" : : "l"(counter), "r"(value) : "memory");
}

// A number that says when it was written, so that another thread block can wait for it without a fence. Only
// 8 bytes are sure to arrive together, so each half has the stamp.
struct alignas(16) stamped_double {
    unsigned long long halves[2];
};

__device__ inline void store_stamped(stamped_double *to, double value, int stamp)
{
    asm volatile("st.relaxed.gpu.global.v2.f64 [%0], {%1, %2};"
                 :
                 : "l"(to), "d"(__hiloint2double(stamp, __double2loint(value))),
                   "d"(__hiloint2double(stamp, __double2hiint(value)))
                 : "memory");
}

// Whether it has that stamp.
__device__ inline bool load_stamped(const stamped_double *from, double &value, int stamp)
{
    double low, high;
    asm volatile("ld.relaxed.gpu.global.v2.f64 {%0, %1}, [%2];"
                 : "=d"(low), "=d"(high)
                 : "l"(from)
                 : "memory");
    value = __hiloint2double(__double2loint(high), __double2loint(low));
    return __double2hiint(low) == stamp && __double2hiint(high) == stamp;
}

// Like __syncthreads, for warps that come from different places in the code.
__device__ inline void block_barrier()
{
    asm volatile("barrier.sync 0;" : : : "memory");
}

// Starts to copy the first `bytes` of a pair to shared memory, where the rest become zeros. The rows below
// come next, so the cache fetches them too.
__device__ inline void copy_pair_async(double2 *to, const double *from, int bytes)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;"
                 :
                 : "r"(unsigned(__cvta_generic_to_shared(to))), "l"(from), "r"(bytes)
                 : "memory");
#else
    *to = {bytes > 0 ? from[0] : 0, bytes > 8 ? from[1] : 0};
#endif
}

// A lane's share of a 16 x 8 matrix. Lane 4g + t has columns 2t and 2t + 1 of rows g and g + 8.
struct fragment {
    double at[2][2];
};

// c += a b, where lane 4g + t has rows 2t and 2t + 1 of column g of the 8 x 8 matrix b. The tensor cores deal
// out the inner index differently, but alike for a and b, so a product can be a factor of the next as it is.
#if __CUDA_ARCH__ >= 900
__device__ inline fragment multiply_add(fragment a, double2 b, fragment c)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c.at[0][0]), "+d"(c.at[0][1]), "+d"(c.at[1][0]), "+d"(c.at[1][1])
        : "d"(a.at[0][0]), "d"(a.at[1][0]), "d"(a.at[0][1]), "d"(a.at[1][1]), "d"(b.x), "d"(b.y));
    return c;
}
#elif __CUDA_ARCH__ >= 800
__device__ inline fragment multiply_add(fragment a, double2 b, fragment c)
{
#pragma unroll
    for (int inner = 0; inner < 2; inner++)
#pragma unroll
        for (int half = 0; half < 2; half++)
            asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                : "+d"(c.at[half][0]), "+d"(c.at[half][1])
                : "d"(a.at[half][inner]), "d"(inner ? b.y : b.x));
    return c;
}
#else
__device__ __noinline__ inline fragment multiply_add(fragment a, double2 b, fragment c)
{
    for (int t = 0; t < 4; t++)
        for (int inner = 0; inner < 2; inner++)
            for (int column = 0; column < 2; column++) {
                double right = __shfl_sync(~0U, inner ? b.y : b.x, (threadIdx.x % 4 * 2 + column) * 4 + t);
                for (int half = 0; half < 2; half++)
                    c.at[half][column] += __shfl_sync(~0U, a.at[half][inner], t, 4) * right;
            }
    return c;
}
#endif

#endif
