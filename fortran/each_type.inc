! Includes TEMPLATE once for each element type.
#define TYPED(name) name/**/_s
#define SCALAPACK(name) ps/**/name
#define PRECISION_KIND c_float
#define ELEMENT real(c_float)
#define TYPE_CODE scalift_float
#define IS_COMPLEX 0
#include TEMPLATE
#undef TYPED
#undef SCALAPACK
#undef PRECISION_KIND
#undef ELEMENT
#undef TYPE_CODE
#undef IS_COMPLEX
#define TYPED(name) name/**/_d
#define SCALAPACK(name) pd/**/name
#define PRECISION_KIND c_double
#define ELEMENT real(c_double)
#define TYPE_CODE scalift_double
#define IS_COMPLEX 0
#include TEMPLATE
#undef TYPED
#undef SCALAPACK
#undef PRECISION_KIND
#undef ELEMENT
#undef TYPE_CODE
#undef IS_COMPLEX
#define TYPED(name) name/**/_c
#define SCALAPACK(name) pc/**/name
#define PRECISION_KIND c_float
#define ELEMENT complex(c_float)
#define TYPE_CODE scalift_complex_float
#define IS_COMPLEX 1
#include TEMPLATE
#undef TYPED
#undef SCALAPACK
#undef PRECISION_KIND
#undef ELEMENT
#undef TYPE_CODE
#undef IS_COMPLEX
#define TYPED(name) name/**/_z
#define SCALAPACK(name) pz/**/name
#define PRECISION_KIND c_double
#define ELEMENT complex(c_double)
#define TYPE_CODE scalift_complex_double
#define IS_COMPLEX 1
#include TEMPLATE
#undef TYPED
#undef SCALAPACK
#undef PRECISION_KIND
#undef ELEMENT
#undef TYPE_CODE
#undef IS_COMPLEX
#undef TEMPLATE
