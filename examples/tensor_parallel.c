/* A tensor-parallel layer in BF16: Y = W2 gelu(W1 X + b). Each rank holds some rows of W1 and the same
 * columns of W2, and all get the whole of Y. Nothing leaves the GPUs between the upload and the check.
 *
 *   mpicc tensor_parallel.c $(pkg-config --cflags --libs scalift) -lm && mpirun -np 4 ./a.out */
#include <scalift.h>

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 64, HIDDEN = 256, TOKENS = 48, EVERYWHERE = -1 };

static scalift_handle *handle;
static scalift_grid *grid;

static void check(scalift_status status)
{
    if (status == SCALIFT_SUCCESS)
        return;
    fprintf(stderr, "%s: %s\n", scalift_status_string(status), scalift_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

#define PASS(x) (x).data, (x).i, (x).j, &(x).layout

static const float one = 1, zero = 0;

/* Every rank has this whole column-major array. */
static scalift_operand on_host(void *values, int rows, int cols)
{
    scalift_operand x = {values, 1, 1};
    check(scalift_matrix_init(&x.layout, grid, SCALIFT_FLOAT, rows, cols, 1, 1, EVERYWHERE, EVERYWHERE, 0));
    return x;
}

/* The hidden dimension is cut into one block for each rank, and the others are not cut. */
static scalift_operand on_device(int rows, int cols, int ranks)
{
    scalift_operand x = {NULL, 1, 1};
    check(scalift_matrix_init(&x.layout, grid, SCALIFT_BFLOAT16, rows, cols, (HIDDEN + ranks - 1) / ranks,
                              cols, rows == HIDDEN ? 0 : EVERYWHERE, 0, 0));
    check(scalift_malloc(handle, SCALIFT_MEMORY_DEVICE, (size_t)(x.layout.ld * cols) * 2, &x.data));
    return x;
}

static void convert(scalift_operand from, scalift_operand to)
{
    check(scalift_transform(handle, 'N', 'N', to.layout.rows, to.layout.cols, &one, PASS(from), &zero, NULL,
                            1, 1, NULL, PASS(to)));
}

static scalift_operand upload(float *values, int rows, int cols, int ranks)
{
    static int seed;
    for (int e = 0; e < rows * cols; e++, seed++)
        values[e] = (float)(sin((double)seed * seed) / 4);
    scalift_operand x = on_device(rows, cols, ranks);
    convert(on_host(values, rows, cols), x);
    return x;
}

/* W2 is kept as its transpose. */
static float w1[WIDTH][HIDDEN], w2[WIDTH][HIDDEN], b[HIDDEN], x[TOKENS][WIDTH], y[TOKENS][WIDTH];

static double relative_error(void)
{
    double error = 0, size = 0;
    for (int token = 0; token < TOKENS; token++) {
        double wanted[WIDTH] = {0};
        for (int h = 0; h < HIDDEN; h++) {
            double sum = b[h];
            for (int i = 0; i < WIDTH; i++)
                sum += (double)w1[i][h] * x[token][i];
            for (int i = 0; i < WIDTH; i++)
                wanted[i] += w2[i][h] * sum * (1 + erf(sum / sqrt(2))) / 2;
        }
        for (int i = 0; i < WIDTH; i++)
            error = hypot(error, y[token][i] - wanted[i]), size = hypot(size, wanted[i]);
    }
    return error / size;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    scalift_status status = scalift_create(&handle, SCALIFT_DEVICE_AUTO, NULL);
    check(status == SCALIFT_NO_DEVICE ? scalift_create(&handle, SCALIFT_DEVICE_CPU, NULL) : status);
    check(scalift_grid_create(handle, MPI_COMM_WORLD, ranks, 1, SCALIFT_ROW_MAJOR, &grid));
    scalift_operand up = upload(*w1, HIDDEN, WIDTH, ranks), down = upload(*w2, HIDDEN, WIDTH, ranks),
                    bias = upload(b, HIDDEN, 1, ranks), input = upload(*x, WIDTH, TOKENS, ranks),
                    hidden = on_device(HIDDEN, TOKENS, ranks), output = on_device(WIDTH, TOKENS, ranks);

    scalift_matmul_desc *first, *second;
    check(scalift_matmul_desc_create(&first));
    check(scalift_matmul_desc_set(first, SCALIFT_MATMUL_EPILOGUE,
                                  &(int){SCALIFT_EPILOGUE_BIAS | SCALIFT_EPILOGUE_GELU}, sizeof(int)));
    check(scalift_matmul_desc_set(first, SCALIFT_MATMUL_BIAS, &bias, sizeof bias));
    check(scalift_matmul_desc_create(&second));
    check(scalift_matmul_desc_set(second, SCALIFT_MATMUL_TRANSA, "T", 1));
    check(scalift_matmul_desc_set(second, SCALIFT_MATMUL_EPILOGUE, &(int){SCALIFT_EPILOGUE_ALLREDUCE},
                                  sizeof(int)));

    check(scalift_matmul(handle, first, HIDDEN, TOKENS, WIDTH, &one, PASS(up), PASS(input), &zero, NULL, 1, 1,
                         NULL, PASS(hidden)));
    check(scalift_matmul(handle, second, WIDTH, TOKENS, HIDDEN, &one, PASS(down), PASS(hidden), &zero, NULL,
                         1, 1, NULL, PASS(output)));

    convert(output, on_host(y, WIDTH, TOKENS));
    double error = relative_error();
    if (rank == 0)
        printf("The layer's output is right to %.1e\n", error);

    void *const arrays[] = {up.data, down.data, bias.data, input.data, hidden.data, output.data};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        check(scalift_free(arrays[i]));
    check(scalift_matmul_desc_destroy(first));
    check(scalift_matmul_desc_destroy(second));
    check(scalift_grid_destroy(grid));
    check(scalift_destroy(handle));
    MPI_Finalize();
    return error < 0.01 ? EXIT_SUCCESS : EXIT_FAILURE; /* BF16 has 8 bits */
}
