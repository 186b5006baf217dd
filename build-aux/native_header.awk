# Turns the prototypes of src/api/scalift.h into the macros from which api/operation.h makes native entry points.
# A parameter goes to the member of `arguments` that has its name.

# The initializer for the matrix or vector of that name. Its descriptor joins the list.
function operand(name) {
    descriptor = "desc" name
    if (type_of[descriptor] ~ /scalift_vector/)
        descriptor = "matrix_around(" descriptor ")"
    else if ("job" name in type_of)
        descriptor = "if_wanted(job" name ", " descriptor ")"
    descriptors = descriptors ", " descriptor
    first = first == "" ? name : first
    return ".common." name " = " ("i" name in type_of ? "OPERAND" : "VECTOR") "(" name ")"
}

function field(name) {
    if ("desc" name in type_of)
        return ", " operand(name)
    if (name == "handle" || name ~ /^desc/ || name ~ /^[ij]/ && "desc" substr(name, 2) in type_of)
        return ""
    if (name == "info" || name == "count")
        return ", .takes_" name " = true, ." name " = " name
    return ", .common." name " = " (type_of[name] ~ /\*/ ? "(void *)" : "") name
}

BEGIN { print "/* Made by build-aux/native_header.awk from src/api/scalift.h. */" }

/^scalift_status scalift_[a-z0-9_]+\(scalift_handle \*handle,/ {
    while ($0 !~ /;/ && (getline rest) > 0)
        $0 = $0 rest
    gsub(/ +/, " ")
    signature = substr($0, 1, index($0, ";") - 1)
    count = split(signature, parts, /[(,)] ?/) - 1
    routine = substr(parts[1], length("scalift_status scalift_") + 1)
    split("", type_of)
    for (i = 2; i <= count; i++) {
        match(parts[i], /[a-z0-9_]+$/)
        names[i] = substr(parts[i], RSTART)
        type_of[names[i]] = substr(parts[i], 1, RSTART - 1)
    }
    fields = descriptors = first = ""
    for (i = 2; i <= count; i++)
        fields = fields field(names[i])
    if (first == "")
        next
    print "#define NATIVE_SIGNATURE_OF_" routine " " signature
    print "#define NATIVE_FIELDS_OF_" routine " .first_name = \"" first "\", .given = {{" substr(descriptors, 3) "}}" fields
}
