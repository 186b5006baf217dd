/* Linked with Scalift and no ScaLAPACK. */
#include <stddef.h>

void Cpdgemr2d(int, int, double *, int, int, int *, double *, int, int, int *, int);

int main(void)
{
    int descriptor[9] = {1, 0, 1, 1, 1, 1, 0, 0, 1};
    Cpdgemr2d(0, 0, NULL, 1, 1, descriptor, NULL, 1, 1, descriptor, 0);
    return 0;
}
