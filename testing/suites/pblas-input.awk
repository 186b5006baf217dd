# Writes an input file for Netlib's level-3 tester: awk -v type=z -v half=0 -v alpha=2 -v beta=0 -f THIS
# The two halves together hold all 24 combinations of side, triangle, transposition and diagonal, and all
# pairs of transpositions. Layouts are random, within what the tester's memory allows.

function between(low, high) {
    seed = seed * 16807 % 2147483647
    return low + seed % (high - low + 1)
}

function random_row(low, high,    i, line) {
    for (i = 0; i < PROBLEMS; i++)
        line = line " " between(low, high)
    print line
}

function letter_row(letters, period,    i, line) {
    for (i = half * PROBLEMS; i < (half + 1) * PROBLEMS; i++)
        line = line " '" substr(letters, int(i / period) % length(letters) + 1, 1) "'"
    print line
}

function factor(value) {
    print is_complex ? "(" value ", " (value == 0 || value == 1 ? 0 : -1.5) ")" : value
}

BEGIN {
    PROBLEMS = 12
    seed = 1 + half + 2 * index("sdcz", type)
    is_complex = type == "c" || type == "z"
    print "'Level 3 PBLAS'\n'generated'\n'unused'\n6\nF\nT\n0\n10\n16.0\n10"
    print "3\n2 1 3\n2 4 1"
    factor(alpha)
    factor(beta)
    print PROBLEMS
    letter_row("NU", 12)
    letter_row("LR", 6)
    letter_row("NTC", 1)
    letter_row("NTC", 4)
    letter_row("UL", 3)
    for (size = 0; size < 3; size++)
        random_row(1, 50)
    for (matrix = 0; matrix < 3; matrix++) {
        random_row(60, 64); random_row(60, 64)
        for (block = 0; block < 4; block++)
            random_row(1, 12)
        random_row(-1, 0); random_row(-1, 0)
        random_row(1, 10); random_row(1, 10)
    }
    count = split(is_complex ? "GEMM SYMM HEMM SYRK HERK SYR2K HER2K TRMM TRSM GEADD TRADD" \
                             : "GEMM SYMM SYRK SYR2K TRMM TRSM GEADD TRADD", routines)
    for (i = 1; i <= count; i++)
        printf "%-7s T\n", "P" toupper(type) routines[i]
}
