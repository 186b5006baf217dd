#include "engine/heev.h"

#include "engine/heev_2stage.h"
#include "engine/heev_graded.h"
#include "engine/hegst.h"
#include "engine/ordering.h"
#include "engine/potrf.h"
#include "engine/trsm.h"
#include "engine/trtri.h"
#include "matrix/columns.h"
#include "matrix/grading.h"
#include "support/arithmetic.h"
#include "support/settings.h"

/* The spread of the rows' scales from which a matrix counts as graded: where the least error is wanted, and
 * where one like the norm's is allowed. ScaLAPACK often does better than it must there too. */
#define STRICT_SPREAD 32
#define LENIENT_SPREAD 1024

static int64_t value_bytes(const eigenproblem *x)
{
    return view_rows(x->a) * element_size(real_type(x->a.type));
}

static int64_t most_vectors(const eigenproblem *x)
{
    return view_is_empty(x->z) ? 0 : x->indices.length;
}

/* They take more arithmetic than cuSOLVER, some of it always in double precision, but far less memory. TF32
 * would reach their products, and does not reach cuSOLVER's. */
bool two_stages_pay(const eigenproblem *x, device_traits device, int64_t math)
{
    enum { CUSOLVER_MATRICES = 6 }; /* five, and a margin */
    int64_t n = view_rows(x->a), matrices = CUSOLVER_MATRICES + (x->form != EIGEN_STANDARD);
    return n >= LEAST_TWO_STAGE_ORDER && !(math == MATH_TF32 && real_type(x->a.type) == TYPE_S) &&
           (device.has_double_tensor_cores || tile_bytes(x->a.type, n, n) > device.bytes / matrices);
}

/* The values, twice as many doubles for the steps, and the values' order. */
int64_t eigen_scratch_bytes(const eigenproblem *x)
{
    return view_rows(x->a) * (int64_t)(3 * sizeof(double) + sizeof(int));
}

static task_kind whole_solver(const eigenproblem *x)
{
    return view_is_empty(x->z) ? TASK_EIGENVALUES : TASK_EIGENVECTORS;
}

static int64_t count_up_to(const eigenproblem *x, const char *values, double limit)
{
    element_type type = real_type(x->a.type);
    int64_t count = 0;
    while (count < view_rows(x->a) && scalar_load(type, values + count * element_size(type)).re <= limit)
        count++;
    return count;
}

static range wanted_indices(const eigenproblem *x, const void *values)
{
    if (!x->is_by_value)
        return x->indices;
    int64_t start = count_up_to(x, values, x->above);
    return (range){start, count_up_to(x, values, x->up_to) - start};
}

static bool solve_in_cusolver(pipeline *p, const eigenproblem *x, view a, void *values)
{
    view column = new_column(p, a, value_bytes(x));
    return pipeline_solve(p, (task){whole_solver(x), .b = column, .c = a}) == 0 &&
           pipeline_fetch(p, column, values);
}

/* Makes the lower triangle `a` the standard problem, and `b` a triangle. Returns the order of a bad minor of
 * b, or 0. */
static int64_t make_standard(pipeline *p, const eigenproblem *x, view a, view b)
{
    view l = view_with_form(b, FORM_PLAIN);
    a = is_distributed(a) ? complete_hermitian(p, a) : a;
    if (x->treatment == B_IS_INVERSE_FACTOR) {
        apply_congruence(p, TASK_TRMM, l, a);
        return 0;
    }
    int64_t bad_minor = engine_potrf(p, b);
    task_kind kind = x->form == EIGEN_A_B ? TASK_TRSM : TASK_TRMM;
    if (!bad_minor && is_distributed(a))
        apply_congruence(p, kind, kind == TASK_TRSM ? l : view_adjoint(l), a);
    else if (!bad_minor)
        engine_hegst(p, kind, a, b);
    return bad_minor;
}

/* From the vectors of the standard problem. */
static void transform_back(pipeline *p, const eigenproblem *x, view l, view vectors)
{
    if (x->form == EIGEN_BA)
        engine_triangular(p, TASK_TRMM, ONE, l, vectors);
    else if (x->form != EIGEN_STANDARD)
        engine_triangular(p, x->treatment == B_IS_INVERSE_FACTOR ? TASK_TRMM : TASK_TRSM, ONE,
                          view_adjoint(l), vectors);
}

/* Column i of z is column order[i] of all the vectors. Nearly all lie in one run. */
static void deliver_in_order(pipeline *p, const eigenproblem *x, view l, view all, const int *order,
                             int64_t count)
{
    int64_t first = view_cols(all), end = 0;
    for (int64_t i = 0; i < count; i++) {
        first = smaller(first, order[i]);
        end = larger(end, order[i] + 1);
    }

    if (count)
        transform_back(p, x, l, view_col_panel(all, (range){first, end - first}));
    for (range run = ordered_run(order, count, 0); run.length;
         run = ordered_run(order, count, range_end(run)))
        move_out(p, view_col_panel(all, (range){order[run.start], run.length}), view_col_panel(x->z, run));
}

typedef struct {
    const eigenproblem *problem;
    view l;
} destination;

static void deliver_part(pipeline *p, const void *state, view vectors, int64_t first)
{
    const destination *to = state;
    transform_back(p, to->problem, to->l, vectors);
    move_out(p, vectors, view_col_panel(to->problem->z, (range){first, view_cols(vectors)}));
}

static bool counts_as_graded(const eigenproblem *x, grading rows)
{
    double epsilon = epsilon_of_type(x->a.type);
    return x->tolerance == LIKE_THE_NORM
               ? rows.spread > LENIENT_SPREAD
               : rows.spread > STRICT_SPREAD && x->tolerance < STRICT_SPREAD * epsilon * rows.norm;
}

/* cuSOLVER loses its reflectors' orthogonality where a column's squares underflow, as between weakly
 * coupled blocks, and may not notice. That changes the sum of the squares of the vectors or the values. */
static bool keeps_squares(pipeline *p, const eigenproblem *x, grading rows, view vectors, double *values)
{
    enum { ROUNDINGS = 16 };
    element_type real = real_type(vectors.type);
    int64_t n = view_rows(vectors);
    double epsilon = epsilon_of_type(real);
    long double sum = 0;
    if (most_vectors(x))
        return fabs(sum_of_squares(p, vectors, values + n) / (double)n - 1) <= ROUNDINGS * epsilon;
    for (int64_t i = 0; i < n && rows.largest > 0; i++)
        sum += pow(scalar_load(real, (char *)values + i * element_size(real)).re / rows.largest, 2);
    return fabs((double)sum - rows.squares) <= (ROUNDINGS + sqrt((double)n)) * epsilon * rows.squares;
}

static bool uses_cusolver(const eigenproblem *x)
{
    return !x->needs_levels && !x->takes_two_stages;
}

/* Returns the vectors, unless they are still to come from the two stages; or an empty view after a failure.
 */
static view find_values(pipeline *p, const eigenproblem *x, view a, grading rows, double *values,
                        two_stages *stages)
{
    if (x->needs_levels)
        return diagonalize_graded(p, a, rows.largest, values, values + view_rows(a));
    bool is_right = x->takes_two_stages
                        ? two_stage_values(p, a, rows.largest, most_vectors(x), values, stages)
                        : solve_in_cusolver(p, x, a, values) && keeps_squares(p, x, rows, a, values);
    return is_right || is_trial(p) ? a : NO_VIEW;
}

/* The small values of a chain can lie far below all of its bonds, unless rounding on the diagonal hides them.
 * Bisection finds them to any depth. Returns that below which going level by level does not, or 0. */
static double depth_for_bisection(pipeline *p, const eigenproblem *x, view a, grading rows, double *scratch)
{
    double epsilon = epsilon_of_type(a.type), depth = 128 * epsilon * epsilon * rows.norm / rows.spread;
    return x->tolerance > 0 && x->tolerance < depth && epsilon * least_on_diagonal(p, a, scratch) < depth
               ? depth
               : 0;
}

static bool has_value_below(double depth, element_type type, const char *values, range which)
{
    for (int64_t i = which.start; i < range_end(which); i++)
        if (fabs(scalar_load(type, values + i * element_size(type)).re) < depth)
            return true;
    return false;
}

static eigen_result ask_for_levels(pipeline *p)
{
    pipeline_refuse(p, STATUS_DECLINED, "the matrix needs the method that goes level by level");
    return (eigen_result){.needs_levels = true};
}

eigen_result engine_heev(pipeline *p, const eigenproblem *x, void *scratch)
{
    int64_t n = view_rows(x->a);
    double *values = scratch;
    int *order = (int *)(values + 3 * n);
    bool is_generalized = x->form != EIGEN_STANDARD;
    device_layout layout = eigen_layout(n, x->teams);
    view b = is_generalized ? move_in(p, layout, x->b) : x->b, l = view_with_form(b, FORM_PLAIN);
    int64_t room_beside_b = pipeline_room(p);
    view a = move_in(p, layout, x->a);
    int64_t bad_minor = is_generalized ? make_standard(p, x, a, b) : 0;
    if (bad_minor) {
        pipeline_decline(p, NOT_FACTORABLE);
        return (eigen_result){.bad_minor = bad_minor};
    }
    a = complete_hermitian(p, a);
    grading rows = hermitian_grading(p, a, values);
    bool is_finite = isfinite(rows.largest);
    if (!is_finite && pipeline_decline(p, "the standard problem is not finite"))
        return (eigen_result){0};
    /* ScaLAPACK reduces a chain without any error, so it finds its small values even if all rows are alike.
     */
    bool is_chain = is_finite && x->tolerance >= 0 && x->tolerance < epsilon_of_type(a.type) * rows.norm &&
                    has_chain_row(p, a, values) && !is_trial(p);
    if (is_finite && !x->needs_levels && (is_chain || counts_as_graded(x, rows)))
        return ask_for_levels(p);
    double depth = is_chain ? depth_for_bisection(p, x, a, rows, values) : 0;
    two_stages stages;
    view vectors = is_finite ? find_values(p, x, a, rows, values, &stages) : NO_VIEW;
    if (view_is_empty(vectors) || !elements_are_finite(real_type(a.type), values, n)) {
        if (is_finite && uses_cusolver(x))
            return ask_for_levels(p);
        pipeline_refuse(p, STATUS_NO_CONVERGENCE, "the eigenvalues did not converge");
        return (eigen_result){0};
    }
    sort_values(real_type(a.type), scratch, order, n);
    bool are_spared = x->spares_vectors && !is_trial(p) && !count_up_to(x, scratch, x->spared_above),
         forms_vectors = most_vectors(x) && !are_spared;
    range wanted = are_spared ? (range){0, 0} : wanted_indices(x, values);
    if (has_value_below(depth, real_type(a.type), scratch, x->is_by_value ? all_rows(a) : wanted) &&
        pipeline_decline(p, "ABSTOL asks for digits of tiny eigenvalues that only bisection finds"))
        return (eigen_result){0};
    if (x->needs_levels || x->teams > 1)
        pipeline_note_method(p, x->needs_levels ? "level by level" : SHARED_STAGES_METHOD);
    if (is_generalized && x->treatment == B_TO_FACTOR)
        move_out(p, b, x->b);
    if (forms_vectors && x->takes_two_stages && !x->needs_levels)
        two_stage_vectors(p, &stages, wanted, (vector_destination){deliver_part, &(destination){x, l}});
    else if (forms_vectors)
        deliver_in_order(p, x, l, vectors, order + wanted.start, wanted.length);
    if (is_generalized && x->treatment == B_TO_INVERSE_FACTOR) {
        pipeline_release(p, room_beside_b);
        engine_trtri(p, l, x->b.transposed);
        move_out(p, l, x->b);
    }
    return (eigen_result){wanted};
}
