/* Each routine, under each name that libraries give it. */
#include "gate/gate.h"

#include <stddef.h>

#ifdef STUBS_EXIST

/* The suffixes mark 64-bit integers, and scipy_ is the prefix in NumPy's and SciPy's wheels. A plain name may
 * have either width. */
#define EACH_FORTRAN_NAMING(define, name, NAME, ...)                                               \
    define(name##_, usual, __VA_ARGS__) define(name##_64_, wide, __VA_ARGS__)                      \
        define(name##_64, wide_in_mkl, __VA_ARGS__) define(scipy_##name##_, in_scipy, __VA_ARGS__) \
            define(scipy_##name##_64_, in_numpy, __VA_ARGS__) define(name, bare, __VA_ARGS__)      \
                define(NAME, bare_capitals, __VA_ARGS__)

#define EACH_CBLAS_NAMING(define, name, NAME, ...)                                              \
    define(cblas_##name, cblas, __VA_ARGS__) define(cblas_##name##64_, cblas_wide, __VA_ARGS__) \
        define(cblas_##name##_64, cblas_wide_in_mkl, __VA_ARGS__)                               \
            define(scipy_cblas_##name, cblas_in_scipy, __VA_ARGS__)                             \
                define(scipy_cblas_##name##64_, cblas_in_numpy, __VA_ARGS__)

#define DEFINE_NAMING(probe, id, is_cblas) \
    static const naming naming_##id = {#probe, is_cblas, sizeof #probe == sizeof "isamax"};
EACH_FORTRAN_NAMING(DEFINE_NAMING, isamax, ISAMAX, false)
EACH_CBLAS_NAMING(DEFINE_NAMING, isamax, ISAMAX, true)

/* A struct with a byte for each argument gives their numbers. */
#define DEFINE_POSITIONS(types, name, NAME, rule, x, y, z, serve, rules, ...) \
    typedef struct {                                                          \
        char __VA_ARGS__;                                                     \
    } positions_##types##_##name;
EACH_BLAS_ROUTINE(DEFINE_POSITIONS)
EACH_LAPACK_ROUTINE(DEFINE_POSITIONS)

/* CBLAS has one more argument in front. */
#define DEFINE_NAME(symbol, id, type, row, skipped, rule, x, y, z)                   \
    STUB_DATA gate_name gate_##symbol = {guide_through_gate,                         \
                                         &naming_##id,                               \
                                         ROW_##row,                                  \
                                         type,                                       \
                                         rule,                                       \
                                         {(skipped) + offsetof(positions_##row, x),  \
                                          (skipped) + offsetof(positions_##row, y),  \
                                          (skipped) + offsetof(positions_##row, z)}, \
                                         {#symbol}};                                 \
    DEFINE_STUB(#symbol, "gate_" #symbol)

#define IN_SD(each, name, NAME, ...)                         \
    each(DEFINE_NAME, s##name, S##NAME, TYPE_S, __VA_ARGS__) \
        each(DEFINE_NAME, d##name, D##NAME, TYPE_D, __VA_ARGS__)
#define IN_CZ(each, name, NAME, ...)                         \
    each(DEFINE_NAME, c##name, C##NAME, TYPE_C, __VA_ARGS__) \
        each(DEFINE_NAME, z##name, Z##NAME, TYPE_Z, __VA_ARGS__)
#define IN_SDCZ(...) IN_SD(__VA_ARGS__) IN_CZ(__VA_ARGS__)

#define FORTRAN_NAMES(types, name, NAME, rule, x, y, z, ...) \
    IN_##types(EACH_FORTRAN_NAMING, name, NAME, types##_##name, 0, rule, x, y, z)
#define CBLAS_NAMES(types, name, NAME, rule, x, y, z, ...) \
    IN_##types(EACH_CBLAS_NAMING, name, NAME, types##_##name, 1, rule, x, y, z)

EACH_BLAS_ROUTINE(FORTRAN_NAMES)
EACH_BLAS_ROUTINE(CBLAS_NAMES)
EACH_LAPACK_ROUTINE(FORTRAN_NAMES)

#endif
