"""Reads scalift.h, for fortran_module.py."""
import re
from typing import Iterator, NamedTuple, Optional

ADDRESSES = r".*\.(stream|memory|device|host|data|nccl)"  # the void * that Fortran holds as type(c_ptr)
NUMBERS = {"int": "integer(c_int)", "MPI_Fint": "integer(c_int)", "int32_t": "integer(c_int32_t)",
           "int64_t": "integer(scalift_int)", "uint64_t": "integer(c_int64_t)", "size_t": "integer(c_size_t)",
           "float": "real(c_float)", "double": "real(c_double)"}


class Unknown(Exception):
    """Input for which there is no rule."""


class CVariable(NamedTuple):
    owner: str
    type: str  # such as "const void*"
    name: str
    length: Optional[str] = None

    @property
    def base(self) -> str:
        return self.type.removeprefix("const ").split("*")[0]

    @property
    def is_const(self) -> bool:
        return self.type.startswith("const ")

    def among(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, f"{self.owner}.{self.name}"))

    def unknown(self, why: str) -> Unknown:
        return Unknown(f"'{self.type} {self.name}' of scalift_{self.owner}: {why}")


class Function(NamedTuple):
    name: str
    result: CVariable
    parameters: list[CVariable]
    is_generic: bool
    symbol: str

    def takes(self, *types: str) -> bool:
        return any(p.type in types for p in self.parameters)

    def has(self, *names: str) -> bool:
        return set(names) <= {p.name for p in self.parameters}

    def is_matrix(self, name: str) -> bool:
        return self.has(name, f"i{name}", f"j{name}", f"desc{name}")


def parse(pattern: str, text: str, expected: str) -> tuple[str, ...]:
    match = re.fullmatch(pattern, text.strip())
    if not match:
        raise Unknown(f"'{text.strip()}' is not {expected}")
    return match.groups()


def c_variable(owner: str, text: str) -> CVariable:
    c_type, name, length = parse(r"((?:const )?\w+(?:\*(?:const)?)*) *\b(\w+)(?:\[(\d+)\])?",
                                 re.sub(r" *\* *", "*", text), f"a type and a name, in scalift_{owner}")
    return CVariable(owner, c_type, name, length)


def c_members(owner: str, body: str) -> Iterator[CVariable]:
    for declaration in body.split(";")[:-1]:
        first, *others = declaration.split(",")
        member = c_variable(owner, first)
        yield member
        yield from (c_variable(owner, f"{member.base} {other}") for other in others)


def c_statements(text: str) -> list[str]:
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    # The constant SCALIFT_VERSION is left out because, to Fortran, that is the function's name.
    text = re.sub(r"(?m)^#(include|ifndef SCALIFT_H|define SCALIFT_(H|VERSION)|endif)\b.*", "", text)
    outside_braces = r";(?![^{]*\})"
    return [" ".join(part.split()) for part in re.split(outside_braces, text) if part.strip()]


class Header:
    def __init__(self, text: str) -> None:
        self.by_value = dict(NUMBERS)  # Fortran's type for each C type that is passed as it is
        self.enums: list[list[tuple[str, ...]]] = []
        self.handles: list[str] = []
        self.structs: dict[str, list[CVariable]] = {}
        self.functions: dict[str, Function] = {}
        parts = re.split(r"(?=/\* (?:Operations|Mixed precision)\n)", text)
        if len(parts) != 3:
            raise Unknown("the headings 'Operations' and 'Mixed precision' must enclose the generic routines")
        for part, is_generic in zip(parts, (False, True, False)):
            for statement in c_statements(part):
                self.read(statement, is_generic)

    def read(self, statement: str, is_generic: bool) -> None:
        if match := re.fullmatch(r"(?:typedef )?enum \{(.*?),? ?\} ?(\w*)", statement):
            items = match[1].lower().split(",")
            self.enums.append([parse(r"(\w+) = (0|-?[1-9]\d*)", item, "NAME = decimal") for item in items])
            self.by_value[match[2]] = "integer(c_int)"
        elif match := re.fullmatch(r"typedef struct (\w+) \1", statement):
            self.handles.append(match[1])
            self.by_value[f"{match[1]}*"] = self.by_value[f"const {match[1]}*"] = f"type({match[1]})"
        elif match := re.fullmatch(r"typedef struct \{(.*)\} scalift_(\w+)", statement):
            self.structs[f"scalift_{match[2]}"] = list(c_members(match[2], match[1]))
        elif match := re.fullmatch(r"typedef \w+ (\w+)\(.*\)", statement):
            self.by_value[f"{match[1]}*"] = "type(c_funptr)"
        else:
            self.read_function(statement, is_generic)

    def read_function(self, statement: str, is_generic: bool) -> None:
        result, name, listed = parse(r"([\w *]+)\bscalift_(\w+)\((.*)\)", statement,
                                     "an enum, a struct or a function")
        parameters = [c_variable(name, text) for text in listed.split(",") if text != "void"]
        is_generic = is_generic and any(p.base == "void" and not p.among(ADDRESSES) for p in parameters)
        returned = c_variable(name, f"{result} result")
        self.functions[name] = Function(name, returned, parameters, is_generic, f"scalift_{name}")

    def fortran_functions(self) -> Iterator[Function]:
        for name, function in self.functions.items():
            if function.takes("FILE*", "MPI_Fint"):
                continue
            if function.takes("MPI_Comm"):
                if f"{name}_f" not in self.functions:
                    raise Unknown(f"scalift_{name} takes an MPI_Comm, but there is no scalift_{name}_f")
                parameters = [p._replace(type=p.type.replace("MPI_Comm", "MPI_Fint"))
                              for p in function.parameters]
                function = function._replace(parameters=parameters, symbol=f"scalift_{name}_f")
            yield function

    def value_type(self, variable: CVariable, c_type: str) -> str:
        if c_type in self.structs:
            return f"type({c_type})"
        if c_type == "void*" and variable.among(ADDRESSES):
            return "type(c_ptr)"
        if c_type not in self.by_value:
            raise variable.unknown("no Fortran type is known for it")
        return self.by_value[c_type]
