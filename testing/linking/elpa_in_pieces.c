/* Stands in for an ELPA of which a program needs only names that Scalift has too. With FUNCTION defined, one
 * member of it, which says when it runs. Without, the program. */
#include <stdio.h>

#ifdef FUNCTION

int FUNCTION(void);

int FUNCTION(void)
{
    return printf("ELPA's %s\n", __func__) < 0;
}

#else

int elpa_init(int version), elpa_eigenvectors_double(void *handle), elpa_cholesky_a_h_a_d(void *handle);
int fortran_eigenvalues(void *handle) __asm__("__elpa_impl_MOD_elpa_eigenvalues_a_h_a_d");

int main(int argc, char **argv)
{
    (void)argv;
    if (elpa_init(20200417))
        return 1;
    return argc > 1 &&
           (elpa_eigenvectors_double(NULL) || elpa_cholesky_a_h_a_d(NULL) || fortran_eigenvalues(NULL));
}

#endif
