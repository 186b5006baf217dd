# Turns src/shim/scalapack.txt into the macros from which shim/entry.h makes a routine's entry points.

function c_type(name, is_written) {
    if (!(name in kind)) {
        print FILENAME " gives no type for '" name "' of " $2 >"/dev/stderr"
        exit 1
    }
    # The log prints what a `const scalapack_int *` points to, which an array need not have.
    return (is_written || name in is_array ? "" : "const ") \
        (kind[name] == "character:" ? "char" : kind[name] == "integer:" ? "scalapack_int" : "void")
}

function add(parameter, word, initializer) {
    parameters = parameters ", " parameter
    words = words ", " word
    fields = fields ", " initializer
}

# An initializer for scalapack_arguments. The routines get letters and integers by value. `is_wide` is the
# entry point's.
function field(name, type) {
    if (name in is_scalapacks_own)
        return "." name " = " name
    return ".common." name " = " (type == "const char" ? "letter_at(" : type == "const scalapack_int" ? "integer_at(is_wide, " : "(") name ")"
}

BEGIN {
    print "/* Made by build-aux/scalapack_header.awk from src/shim/scalapack.txt. */"
    split("context found gap iclustr ifail info iwork liwork lrwork lwork nz orfac rwork scale work", names)
    for (i in names)
        is_scalapacks_own[names[i]]
}

{
    while (sub(/\\$/, "") && (getline rest) > 0)
        $0 = $0 rest
    sub(/#.*/, "")
}

$1 ~ /:$/ {
    for (i = 2; i <= NF; i++) {
        name = $i
        if (sub(/\(\*\)/, "", name))
            is_array[name]
        kind[name] = $1
    }
    next
}

NF {
    types = parameters = words = fields = ""
    row = is_seen[$2]++ ? "complex_" $2 : $2 # whose arguments differ from those of the real routine
    for (i = 1; (x = substr($1, i, 1)) != ""; i++) {
        types = types " define(" x ", " toupper(x) ", " $2 ", " toupper($2) ", __VA_ARGS__)"
        print "#define PARAMETERS_OF_" x $2 " PARAMETERS_OF_" row
        print "#define WORDS_OF_" x $2 " WORDS_OF_" row
        print "#define FIELDS_OF_" x $2 " FIELDS_OF_" row
    }
    for (i = 3; i <= NF; i++) {
        name = tolower($i)
        is_written = sub(/^>/, "", name)
        if ($i ~ /[A-Z]/) {
            add("MATRIX_PARAMETERS(" name ")", "MATRIX_WORDS(" name ")", ".common." name " = OPERAND(" name ")")
        } else {
            type = c_type(name, is_written)
            add(type " *" name, "(uintptr_t)" name, field(name, type))
        }
    }
    print "#define FOR_TYPES_OF_" row "(define, ...)" types
    print "#define PARAMETERS_OF_" row substr(parameters, 2)
    print "#define WORDS_OF_" row substr(words, 2)
    print "#define FIELDS_OF_" row substr(fields, 2)
}
