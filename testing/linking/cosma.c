/* Stands in for COSMA, in which one spelling calls another. It says when it runs, and leaves the work to
 * ScaLAPACK. */
#include "every_argument.h"

#include <stdio.h>

void pdgemm_(ARGUMENTS(DECLARED)), cosma_pdgemm_(ARGUMENTS(DECLARED)), cosma_pdgemm(ARGUMENTS(DECLARED));

void cosma_pdgemm_(ARGUMENTS(DECLARED))
{
    fputs("COSMA's pdgemm\n", stdout); /* in one write */
    pdgemm_(ARGUMENTS(PASSED));
}

void cosma_pdgemm(ARGUMENTS(DECLARED))
{
    cosma_pdgemm_(ARGUMENTS(PASSED));
}
