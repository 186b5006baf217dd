/* Level 3 of the PBLAS. */
#include "shim/entry.h"

ROUTINE(gemm, serve_gemm, NULL)
ROUTINE(symm, serve_symm, NULL)
ROUTINE(hemm, serve_hemm, NULL)
ROUTINE(syrk, serve_syrk, NULL)
ROUTINE(herk, serve_herk, NULL)
ROUTINE(syr2k, serve_syrk, NULL)
ROUTINE(her2k, serve_herk, NULL)
ROUTINE(trsm, serve_trsm, NULL)
ROUTINE(trmm, serve_trmm, NULL)
ROUTINE(geadd, serve_geadd, NULL)
ROUTINE(tradd, serve_tradd, NULL)
ROUTINE(tran, serve_geadd, NULL, .common.trans = 'T')
ROUTINE(tranu, serve_geadd, NULL, .common.trans = 'T')
ROUTINE(tranc, serve_geadd, NULL, .common.trans = 'C')
