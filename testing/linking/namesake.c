/* With LIBRARY defined, a library with functions of its own that are spelt like ScaLAPACK's. Without, their
 * caller. */
#include <stdio.h>

double pdgemm(double a, int b, float c, long d, long e, long f, long g, long h, long i, double j);
const char *PDPOTRF(void);

#ifdef LIBRARY

double pdgemm(double a, int b, float c, long d, long e, long f, long g, long h, long i, double j)
{
    return a + 2 * b + 3 * c + (double)(4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i) + 10 * j;
}

const char *PDPOTRF(void)
{
    return "own";
}

#else

int main(void)
{
    return printf("%s %g\n", PDPOTRF(), pdgemm(0.5, 2, 3, 4, 5, 6, 7, 8, 9, 10)) < 0;
}

#endif
