"""Prints the Fortran module: fortran_module.py scalift.h scalapack.txt module.f90.in

The functions between the header's headings "Operations" and "Mixed precision" become generic over the element
types. The others take arrays and scalars of any type. Either way, one procedure tells C what the compiler
knows of them, and C checks that. Every function also gets a form for default integers, and one for mpi_f08's
communicators.
"""
import re
import string
import sys
import textwrap
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from c_header import ADDRESSES, NUMBERS, CVariable, Function, Header, Unknown

# What C's types do not say, as patterns for "function.parameter" or "struct.member" without scalift_.
SCALARS = r".*\.(alpha|beta|vl|vu|result|value|info|count|\w*_bytes)|(.*_)?get_(?!diag).*|grid_info\..*" \
    r"|(matrix_local_size|\w+_to_(local|global))\..*"
ARRAYS = r".*\.(w|s|tau|ipiv|descriptor|candidates|ids|values)"
REAL = r".*\.(vl|vu|w|s)|herk\.alpha|her2?k\.beta|lan(ge|sy|he)\.result"
OPTIONAL = r"grid_info\.(rows?|cols?)|matmul(_candidates)?\.(c|descc)|transform(_strided)?\.(b|descb)" \
    r"|matmul_check\.(c|descc)|matrix_local_size\.(rows|cols|bytes)|global_to_local\.(row|col)"
INITIALIZED = r"matrix_(init|from_\w+)\.matrix|vector_(column|row|local)\.vector|.*\.candidates" \
    r"|candidate_init\.candidate"
CALLED_ELEMENT = r"matrix(_init|_from_scalapack)?\.type"
ANY_TYPE_IF_NARROW = r"gemm\.c|.*\.(alpha|beta|result)"
DEFAULTS = {r"matrix\.(?!grid).*": "0", r"operand\.[ij]|batch\.count": "1", r"batch\.stride.*": "0",
            r"operand\.data": "c_null_ptr",
            r"operand\.layout": "scalift_matrix(scalift_grid())"}

# The role and the least length of each array that is no operand. The first pattern that matches counts.
LISTS = {r"getrf\.ipiv": ("as_pivots", "min(m, n)"),
         r".*\.ipiv": ("as_pivots", "n"),
         r"(geqrf|geqpf|gelqf)\.tau|gesvd\.s": ("as_whole_list", "min(m, n)"),
         r"or[mg](qr|lq)\.tau": ("as_whole_list", "k"),
         r"syevd\.w": ("as_whole_list", "n"),
         r"sy[eg]vx\.w": ("as_whole_list", 'merge(min(iu - il + 1, n), n, scan(range, "Ii") > 0)'),
         r"\w+_batched\.[abcxy]": ("as_whole_list", "count"),
         r".*\.(candidates|ids)": ("as_list", "int(capacity, scalift_int)"),
         r"candidate_capability\.values": ("as_bytes", "int(bytes, scalift_int)"),
         r".*\.descriptor": ("as_descriptor", "")}

TAKE_NARROW_TYPES = ("gemm", "gemr2d")
TAKE_HALF_TYPES = ("laset", "shift", "trace", "lange", "lansy", "lanhe")
ARE_NO_OPERATIONS = ("matrix_from_scalapack", "candidate_capability")  # though they take arrays
WIDE_INTEGERS = {NUMBERS["int64_t"]: "scalift_int", NUMBERS["size_t"]: "c_size_t"}


class Element(NamedTuple):
    type: str
    real: str = ""  # empty where the integers stand for whichever narrow type the descriptor names


PRECISIONS = {"s": Element("real(c_float)", "real(c_float)"),
              "d": Element("real(c_double)", "real(c_double)"),
              "c": Element("complex(c_float)", "real(c_float)"),
              "z": Element("complex(c_double)", "real(c_double)")}
NARROW = {bits: Element(f"integer(c_int{bits}_t)") for bits in ("8", "16", "32")}


class Variable(NamedTuple):
    """Fortran's `type, attributes :: name suffix`."""
    type: str
    attributes: str
    name: str
    suffix: str = ""


class Procedure(NamedTuple):
    name: str
    dummies: list[Variable]
    result: Variable
    statements: list[str]
    locals: list[Variable] = []


# From C's variables to Fortran's

def fortran_name(variable: CVariable) -> str:
    return "element" if variable.among(CALLED_ELEMENT) else variable.name


def component(header: Header, member: CVariable) -> Variable:
    if is_address_list(member):
        return Variable("type(c_ptr)", "", member.name, " = c_null_ptr")
    shape = f"({member.length})" if member.length else ""
    default = "".join(f" = {value}" for pattern, value in DEFAULTS.items() if member.among(pattern))
    return Variable(header.value_type(member, member.type), "", fortran_name(member), shape + default)


def shape_of(function: Function, p: CVariable) -> str:
    if p.among(ARRAYS) or function.has(f"desc{p.name}") or function.has(f"ld{p.name}"):
        return "(*)"
    if p.among(SCALARS) or p.base not in (*NUMBERS, "void") or p.type == "void**":
        return ""
    raise p.unknown("cannot tell a scalar from an array; give it a descriptor, or extend SCALARS or ARRAYS")


def intent_of(p: CVariable, overwrites: bool) -> str:
    intent = "in" if p.is_const else "out" if overwrites else "inout"
    return f"intent({intent})" + (", optional" if p.among(OPTIONAL) else "")


def is_operand(p: CVariable) -> bool:
    return p.type in ("void*", "const void*") and not p.among(ADDRESSES)


def is_address_list(p: CVariable) -> bool:
    return p.type.endswith("void*const*")


def is_array(function: Function, p: CVariable) -> bool:
    return is_address_list(p) or p.among(ARRAYS) or is_operand(p) and bool(shape_of(function, p))


def has_wide_integers(function: Function) -> bool:
    return function.takes("int64_t", "int64_t*", "size_t")


def has_arrays(function: Function) -> bool:
    return any(is_array(function, p) for p in function.parameters)


def is_noted(function: Function, p: CVariable) -> bool:
    return is_array(function, p) or is_operand(p) and has_arrays(function)


def is_wrapped(function: Function) -> bool:
    return function.is_generic or has_arrays(function) or function.takes("char", "const char*") or \
        function.result.type == "const char*"


def binding_name(function: Function) -> str:
    return ("scalift_c_" if is_wrapped(function) else "scalift_") + function.name


def binding_dummy(header: Header, function: Function, p: CVariable) -> Variable:
    name = fortran_name(p)
    if p.length:
        raise p.unknown("write it as a pointer")
    if p.type == "char":
        return Variable("integer(c_signed_char)", "value", name)
    if p.type == "const char*":
        return Variable("character(kind=c_char)", "intent(in)", name, "(*)")
    if is_array(function, p):
        return Variable("type(c_ptr)", "value", name)
    if is_operand(p) and not function.is_generic:
        return Variable("type(*)", intent_of(p, overwrites=False), name, shape_of(function, p))
    if p.type in ("void*", "const void*"):
        return Variable("type(c_ptr)", "value", name)
    if p.type in header.by_value or not p.type.endswith("*"):
        return Variable(header.value_type(p, p.type), "value", name)
    pointee = header.value_type(p, p.type.removeprefix("const ")[:-1])
    overwrites = p.base not in header.structs or p.among(INITIALIZED)
    return Variable(pointee, intent_of(p, overwrites), name, shape_of(function, p))


def wrapper_dummy(header: Header, function: Function, p: CVariable) -> Variable:
    """Assumed rank brings a descriptor with it. Nothing is `contiguous`, so the compiler makes no copy.
    A scalar cannot be class(*), to which gfortran 9 passes a function's result wrongly."""
    if p.type == "char":
        return Variable("character", "intent(in)", p.name)
    if p.type == "const char*":
        return Variable("character(*)", "intent(in)", p.name)
    if is_address_list(p):
        return Variable("type(c_ptr)", "intent(in), target", p.name, "(..)")
    if is_noted(function, p):
        fortran_type = "type(*)" if is_operand(p) or function.is_generic else header.value_type(p, p.base)
        return Variable(fortran_type, intent_of(p, overwrites=False) + ", target", p.name, "(..)")
    dummy = binding_dummy(header, function, p)
    return dummy._replace(attributes=dummy.attributes.replace("value", "intent(in)"))


def role_and_length(function: Function, p: CVariable) -> tuple[str, str]:
    if not is_array(function, p):
        return "as_scalar", ""
    if is_address_list(p) or p.among(ARRAYS):
        for pattern, found in LISTS.items():
            if p.among(pattern):
                return found
        raise p.unknown("its length is not known; extend LISTS")
    if not function.is_generic:
        return "as_vector_operand" if function.has("descx") else "as_operand", ""
    if not function.is_matrix(p.name):
        raise p.unknown(f"a generic routine's matrix needs i{p.name} and j{p.name}")
    return "as_matrix", ""


def note(function: Function, p: CVariable, number: int) -> str:
    role, length = role_and_length(function, p)
    words = [f"notes({number})", "handle" if function.has("handle") else "scalift_handle()", f'"{p.name}"',
             p.name, role]
    if not p.is_const and not is_address_list(p):
        words.append("is_written=.true.")
    if length:
        words.append(f"needed={length}")
    return f"noted({', '.join(words)})"


def wrapper(header: Header, function: Function) -> Procedure:
    """The one procedure that calls C. Where it has the generic name itself, a pointer can point to it."""
    statements, actuals, own, notes = [], [], [], 0
    for p in function.parameters:
        if not is_noted(function, p):
            forms = {"char": f"letter({p.name})", "const char*": f"trim({p.name})//c_null_char"}
            actuals.append(forms.get(p.type, fortran_name(p)))
            continue
        notes += 1
        actuals.append(f"at_{p.name}")
        if binding_dummy(header, function, p).type == "type(*)":
            own.append(Variable("integer(c_signed_char)", "pointer", f"at_{p.name}"))
            statements.append(f"call c_f_pointer({note(function, p, notes)}, at_{p.name})")
        else:
            own.append(Variable("type(c_ptr)", "", f"at_{p.name}"))
            statements.append(f"at_{p.name} = {note(function, p, notes)}")
    call = f"{binding_name(function)}({', '.join(actuals)})"
    result = Variable(result_type(header, function), "", "status")
    if function.result.type == "const char*":
        result, call = Variable("character(:)", "allocatable", "text"), f"text_at({call})"
    if function.name in ARE_NO_OPERATIONS:
        statements += [f'status = scalift_c_check_actuals("scalift_{function.name}"//c_null_char)',
                       f"if (status == scalift_success) status = {call}"]
    else:
        statements.append(f"{result.name} = {call}")
    if notes:
        own.append(Variable("type(dummy_argument)", "target", "notes", f"({notes})"))
        statements.append(f"call scalift_c_forget_actuals({notes})")
    name = f"{function.name}_any" if function.is_generic else f"scalift_{function.name}"
    dummies = [wrapper_dummy(header, function, p) for p in function.parameters]
    return Procedure(name, dummies, result, statements, own)


def typed_dummy(header: Header, function: Function, p: CVariable, element: Element) -> Variable:
    dummy = wrapper_dummy(header, function, p)
    if not is_noted(function, p) or not element.real and p.among(ANY_TYPE_IF_NARROW):
        return dummy
    fortran_type = header.value_type(p, p.base) if not is_operand(p) else \
        element.real if p.among(REAL) else element.type
    return dummy._replace(type=fortran_type, suffix="(..)" if is_array(function, p) else "")


def typed_form(header: Header, function: Function, untyped: Procedure, suffix: str) -> Procedure:
    element = (PRECISIONS | NARROW)[suffix]
    return Procedure(f"{function.name}_{suffix}",
                     [typed_dummy(header, function, p, element) for p in function.parameters], untyped.result,
                     [f"status = {signature(untyped.name, untyped.dummies)}"])


def with_default_integers(wide: Procedure, callee: str) -> Procedure:
    """C itself widens an array of them."""
    dummies, actuals, own, after = [], [], [], []
    for d in wide.dummies:
        kind, is_read = WIDE_INTEGERS.get(d.type), "intent(in)" in d.attributes
        if not kind or (kind == "c_size_t" and not is_read):
            dummies.append(d)
            actuals.append(d.name)
            continue
        dummies.append(d._replace(type="integer(c_int)", attributes=d.attributes.replace(", optional", "")))
        actuals.append(d.name if d.suffix else f"int({d.name}, {kind})" if is_read else f"wide_{d.name}")
        if not is_read and not d.suffix:
            own.append(Variable(d.type, "", f"wide_{d.name}"))
            after.append(f"if (status == scalift_success) {d.name} = int(wide_{d.name}, c_int)")
    return Procedure(f"{wide.name.removeprefix('scalift_')}_i", dummies,
                     wide.result._replace(type="integer(c_int)"),
                     [f"status = int({callee}({', '.join(actuals)}), c_int)", *after], own)


def with_typed_communicator(function: Function, plain: Procedure) -> Procedure:
    comm = next(p.name for p in function.parameters if p.type == "MPI_Fint")
    actuals = [f"{comm}%mpi_val" if d.name == comm else d.name for d in plain.dummies]
    return Procedure(f"{plain.name.removeprefix('scalift_')}_f08",
                     [d._replace(type="type(mpi_comm)") if d.name == comm else d for d in plain.dummies],
                     plain.result, [f"status = {plain.name}({', '.join(actuals)})"])


def specifics(header: Header, function: Function) -> list[Procedure]:
    """Their names are the library's symbols, so a change needs a new soname. One may be the binding."""
    untyped = wrapper(header, function)
    found = [untyped]
    if function.is_generic:
        narrow = NARROW if function.name in TAKE_NARROW_TYPES else \
            ["16"] if function.name in TAKE_HALF_TYPES else []
        suffixes = [*PRECISIONS, *narrow]
        found = [typed_form(header, function, untyped, suffix) for suffix in suffixes]
    if has_wide_integers(function):
        found += [with_default_integers(wide, untyped.name) for wide in found]
    if function.takes("MPI_Fint"):
        found += [with_typed_communicator(function, plain) for plain in found]
    return found


def definitions(header: Header, function: Function) -> list[Procedure]:
    found = [p for p in specifics(header, function) if p.name != binding_name(function)]
    return [wrapper(header, function), *found] if function.is_generic else found


# Writing Fortran

def declarations(variables: Iterable[Variable]) -> list[str]:
    """Only neighbours share a statement, which keeps a type's components in order."""
    lines: list[str] = []
    for v in variables:
        start = ", ".join(filter(None, (v.type, v.attributes))) + " :: "
        if lines and lines[-1].startswith(start):
            lines[-1] += f", {v.name}{v.suffix}"
        else:
            lines.append(start + v.name + v.suffix)
    return lines


def grouped(variables: Iterable[Variable]) -> list[str]:
    return declarations(sorted(variables, key=lambda v: (v.type, v.attributes)))


def block(kind: str, opening: str, body: list[str]) -> list[str]:
    return [opening, *(f"    {line}" for line in body), f"end {kind}", ""]


def signature(name: str, dummies: Iterable[Variable]) -> str:
    return f"{name}({', '.join(dummy.name for dummy in dummies)})"


def constants(header: Header) -> Iterator[str]:
    for enum in header.enums:
        yield "integer, parameter :: " + ", ".join(f"{name} = {value}" for name, value in enum)


def types(header: Header) -> Iterator[str]:
    for name in header.handles:  # C takes these as the pointers that they hold
        yield from block("type", f"type, bind(c) :: {name}", ["type(c_ptr) :: address = c_null_ptr"])
    for name, members in header.structs.items():
        components = [component(header, member) for member in members]
        yield from block("type", f"type, bind(c) :: {name}", declarations(components))


def result_type(header: Header, function: Function) -> str:
    result = function.result
    return "type(c_ptr)" if result.type == "const char*" else header.value_type(result, result.type)


def binding(header: Header, function: Function) -> list[str]:
    dummies = [binding_dummy(header, function, p) for p in function.parameters]
    opening = f"{result_type(header, function)} function {signature(binding_name(function), dummies)}"
    return block("function", f'{opening} bind(c, name="{function.symbol}")',
                 ["import", "implicit none", *grouped(dummies)])


def definition(p: Procedure) -> list[str]:
    return block("function", f"function {signature(p.name, p.dummies)} result({p.result.name})",
                 [*grouped([*p.dummies, p.result, *p.locals]), *p.statements])


def generic(header: Header, function: Function) -> list[str]:
    name = f"scalift_{function.name}"
    hidden = ", ".join(p.name for p in definitions(header, function) if p.name != name)
    listed = ", ".join(p.name for p in specifics(header, function))
    return [f"private :: {hidden}", *block("interface", f"interface {name}", [f"procedure {listed}"])] \
        if hidden else []


def scalapack_dummies(routine: str, word: str, known: dict[str, tuple[str, str]],
                      element: Element) -> list[Variable]:
    name, is_written = word.lstrip(">").lower(), word.startswith(">")
    if word.isupper():
        places = [(f"i{name}", ""), (f"j{name}", ""), (f"desc{name}", "(*)")]
        return [Variable(element.type, "intent(inout)" if is_written else "intent(in)", name, "(*)"),
                *(Variable("integer", "intent(in)", *place) for place in places)]
    if name not in known:
        raise Unknown(f"scalapack.txt gives no type for '{name}' of {routine}")
    kind, shape = known[name]
    if re.fullmatch(REAL, f"{routine}.{name}"):
        kind = "real"
    fortran_type = {"element": element.type, "real": element.real}.get(kind, kind)
    return [Variable(fortran_type, "intent(out)" if is_written else "intent(in)", name, shape)]


def scalapack_interfaces(table: str) -> Iterator[str]:
    rows = [line.split() for line in re.sub(r"#.*|\\\n", "", table).splitlines() if line.strip()]
    known = {name: (kind[:-1], shape) for kind, *words in rows if kind.endswith(":")
             for name, shape in re.findall(r"(\w+)(\S*)", " ".join(words))}
    for precisions, routine, *words in (row for row in rows if not row[0].endswith(":")):
        for x in precisions:
            dummies = [d for word in words for d in scalapack_dummies(routine, word, known, PRECISIONS[x])]
            yield from block("subroutine", f"subroutine {signature(f'p{x}{routine}', dummies)}",
                             ["import", "implicit none", *grouped(dummies)])


def laid_out(lines: Iterable[str], depth: int = 1) -> str:
    def continued(line: str) -> str:
        indent = " " * (len(line) - len(line.lstrip()) + 8)
        return " &\n".join(textwrap.wrap(line, 120, subsequent_indent=indent, break_long_words=False))
    return "\n".join(continued("    " * depth + line) for line in lines).rstrip()


def module(header_text: str, scalapack_table: str, template: str) -> str:
    header = Header(header_text)
    functions = list(header.fortran_functions())
    bindings = [line for f in functions for line in binding(header, f)]
    return string.Template(template).substitute(
        constants=laid_out(constants(header)),
        types=laid_out(types(header)),
        interfaces=laid_out(bindings, depth=2),
        scalapack=laid_out(scalapack_interfaces(scalapack_table), depth=2),
        generics=laid_out(line for f in functions for line in generic(header, f)),
        wrappers=laid_out(line for f in functions for p in definitions(header, f) for line in definition(p)))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        sys.stdout.write(module(*(Path(path).read_text(encoding="utf-8") for path in sys.argv[1:])))
    except (Unknown, OSError) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
