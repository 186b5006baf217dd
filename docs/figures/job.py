#!/usr/bin/env python3
"""Runs one whole job of an unmodified program in a new folder, and prints its wall time and energy.

    job.py qe -- mpirun -np 16 scalift-run

The script writes the job's input, and the program must be on the PATH. Basis sets and pseudopotentials are
taken from the folder in JOB_DATA, or else from Debian's cp2k-data and quantum-espresso-data. SIESTA's jobs
need the Si.psf of SIESTA's own tests in JOB_DATA.
"""
import argparse
import itertools
import math
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

SILICON_CELL = 5.43  # Ångström, with eight atoms
WATER_VOLUME = 29.92  # cubic Ångström for each molecule
Atom = tuple[str, str]  # the element, and its three coordinates


@dataclass
class Job:
    command: list[str]
    input_name: str
    input_lines: list[str]
    data_files: list[str]
    energy_pattern: str


def written(coordinates: Iterable[float]) -> str:
    return " ".join(f"{x:.5f}" for x in coordinates)


def silicon_crystal(cells: tuple[int, int, int]) -> list[Atom]:
    """The atoms are moved a little, so that no symmetry saves work."""
    faces = [(0.0, 0.0, 0.0), (0.0, 0.5, 0.5), (0.5, 0.0, 0.5), (0.5, 0.5, 0.0)]
    sites = [[x + shift for x in face] for shift in (0, 0.25) for face in faces]
    noise = random.Random(1)
    places = ([(c + x) * SILICON_CELL + 0.06 * (noise.random() - 0.5) for c, x in zip(cell, site)]
              for cell in itertools.product(*(range(count) for count in cells)) for site in sites)
    return [("Si", written(place)) for place in places]


def water_cube(side: int) -> tuple[float, list[Atom]]:
    """Returns the cube's edge too. Its layers point in opposite ways, so that it has no dipole."""
    spacing, noise, atoms = math.cbrt(WATER_VOLUME), random.Random(7), []
    for z, y, x in itertools.product(range(side), repeat=3):
        oxygen = [(c + 0.5) * spacing + 0.1 * (noise.random() - 0.5) for c in (x, y, z)]
        for element, bond in ("O", (0, 0, 0)), ("H", (0.95, -0.12, 0)), ("H", (-0.12, 0.95, 0)):
            atoms.append((element, written(o + (-1) ** z * b for o, b in zip(oxygen, bond))))
    return side * spacing, atoms


def section(name: str, *lines: str) -> str:
    return "\n".join([f"&{name}", *lines, "&END"])


def cp2k(is_small: bool) -> Job:
    edge, atoms = water_cube(2 if is_small else 6)
    dft = section("DFT", "BASIS_SET_FILE_NAME GTH_BASIS_SETS", "POTENTIAL_FILE_NAME GTH_POTENTIALS",
                  section("MGRID", "CUTOFF 150", "REL_CUTOFF 30"), section("QS", "EPS_DEFAULT 1e-9"),
                  section("SCF", "MAX_SCF 4", section("PRINT", section("RESTART OFF"))),
                  section("XC", section("XC_FUNCTIONAL PADE")))
    kinds = [section(f"KIND {element}", "BASIS_SET DZVP-GTH", f"POTENTIAL GTH-PADE-q{electrons}")
             for element, electrons in (("H", 1), ("O", 6))]
    system = section("SUBSYS", section("CELL", f"ABC {written([edge] * 3)}"),
                     section("COORD", *(" ".join(atom) for atom in atoms)), *kinds)
    lines = [section("GLOBAL", "RUN_TYPE ENERGY", "PRINT_LEVEL LOW"), section("FORCE_EVAL", dft, system)]
    return Job(["cp2k.psmp", "-i", "water.inp"], "water.inp", lines, ["GTH_BASIS_SETS", "GTH_POTENTIALS"],
               r"ENERGY\|.* (\S+)$")


def cell_vectors(cells: tuple[int, int, int]) -> list[str]:
    return [written(cells[i] * SILICON_CELL * (i == j) for j in range(3)) for i in range(3)]


def block(name: str, *lines: str) -> str:
    return "\n".join([f"%block {name}", *lines, f"%endblock {name}"])


def siesta(is_small: bool, *solver: str) -> Job:
    cells = (2, 1, 1) if is_small else (4, 4, 3)
    atoms = silicon_crystal(cells)
    lines = [f"NumberOfAtoms {len(atoms)}", "NumberOfSpecies 1", block("ChemicalSpeciesLabel", "1 14 Si"),
             "PAO.BasisSize DZP", "PAO.EnergyShift 0.02 Ry", "MeshCutoff 100 Ry", "MaxSCFIterations 5",
             "SCF.MustConverge false", "WriteDM false", "LatticeConstant 1 Ang",
             block("LatticeVectors", *cell_vectors(cells)), "AtomicCoordinatesFormat Ang",
             block("AtomicCoordinatesAndAtomicSpecies", *(f"{place} 1" for _, place in atoms)), *solver]
    return Job(["siesta", "silicon.fdf"], "silicon.fdf", lines, ["Si.psf"], r"siesta: +Total = +(\S+)")


def quantum_espresso(is_small: bool) -> Job:
    cells = (1, 1, 1) if is_small else (4, 3, 3)
    atoms = silicon_crystal(cells)
    lines = ["&control pseudo_dir='.', disk_io='none' /",
             f"&system ibrav=0, nat={len(atoms)}, ntyp=1, ecutwfc=20, nosym=.true. /",
             "&electrons electron_maxstep=3, scf_must_converge=.false., startingwfc='atomic' /",
             "ATOMIC_SPECIES", "Si 28.086 Si.pz-vbc.UPF", "CELL_PARAMETERS angstrom", *cell_vectors(cells),
             "ATOMIC_POSITIONS angstrom", *(" ".join(atom) for atom in atoms),
             "K_POINTS crystal", "1", "0.25 0.25 0.25 1"]
    return Job(["pw.x", "-in", "silicon.in"], "silicon.in", lines, ["Si.pz-vbc.UPF"], r"^!.* (\S+) Ry")


def dftb(is_small: bool) -> Job:
    _, atoms = water_cube(2 if is_small else 8)
    places = [f"{i} {1 if element == 'O' else 2} {place}" for i, (element, place) in enumerate(atoms, 1)]
    lines = ["Geometry = GenFormat {", f"{len(atoms)} C", "O H", *places, "}",
             "Hamiltonian = xTB {", 'Method = "GFN1-xTB"', "MaxSCCIterations = 6", "ConvergentSCCOnly = No",
             "}", "Options {", "WriteDetailedOut = No", "}"]
    return Job(["dftb+"], "dftb_in.hsd", lines, [], r"^Total Energy: +(\S+)")


def gpaw(is_small: bool) -> Job:
    lines = ["from ase.build import bulk", "from gpaw import GPAW, FermiDirac",
             f"atoms = bulk('Si', cubic=True).repeat({(1, 1, 1) if is_small else (3, 3, 2)})",
             "atoms.rattle(0.03, seed=1)",
             "atoms.calc = GPAW(mode='lcao', basis='dzp', h=0.27, symmetry='off',",
             "                  occupations=FermiDirac(0.1),",
             "                  convergence={'energy': 1e9, 'density': 1e9, 'eigenstates': 1e9})",
             "atoms.get_potential_energy()"]
    return Job(["gpaw", "python", "silicon.py"], "silicon.py", lines, [], r"^Extrapolated: +(\S+)")


JOBS: dict[str, Callable[[bool], Job]] = {
    "cp2k": cp2k,
    "siesta": siesta,
    "siesta-elsi": lambda is_small: siesta(is_small, "SolutionMethod ELSI"),
    "qe": quantum_espresso,
    "dftb": dftb,
    "gpaw": gpaw,
}


def find_data(name: str) -> Path:
    for folder in os.environ.get("JOB_DATA", "."), "/usr/share/cp2k", "/usr/share/espresso/pseudo":
        if (Path(folder) / name).exists():
            return Path(folder) / name
    sys.exit(f"job.py: {name} is missing. Set JOB_DATA to a folder that has it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", action="store_true", help="a few atoms, to try the set-up")
    parser.add_argument("name", choices=JOBS)
    parser.add_argument("launcher", nargs="+", help="the words that come before the program")
    asked = parser.parse_args()
    job = JOBS[asked.name](asked.small)
    data = [find_data(name) for name in job.data_files]
    folder = Path(tempfile.mkdtemp(prefix="scalift-job-"))
    (folder / job.input_name).write_text("\n".join(job.input_lines) + "\n")
    for path in data:
        shutil.copy(path, folder)
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (most, most))  # DFTB+ keeps large arrays there.
    start = time.monotonic()
    with open(folder / "output", "w") as output:
        status = subprocess.call(asked.launcher + job.command, cwd=folder, stdin=subprocess.DEVNULL,
                                 stdout=output)
    seconds = time.monotonic() - start
    energies = re.findall(job.energy_pattern, (folder / "output").read_text(), re.MULTILINE)
    if status or not energies:
        sys.exit(f"job.py: {asked.name} has failed with status {status}. Its files are in {folder}.")
    print(f"{asked.name} seconds={seconds:.1f} energy={energies[-1]}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
