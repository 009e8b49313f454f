"""A method on a design, a grid or a search: all that is behind a study."""

from functools import cached_property

from pytest_modelsel.arguments import fits_in_memory
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.errors import InputError
from pytest_modelsel.records import Record
from pytest_modelsel.studies.simulation import Setup, Simulation
from pytest_modelsel.studies.worst import Worst

Designs = Design | Grid | Worst

_BYTES_PER_REPLICATION = 700


class Experiment:
    """Holds a `Simulation` for each design, made when it is first needed."""

    def __init__(self, setup: Setup, designs: Designs) -> None:
        self.setup, self.designs = setup, checked_designs(designs)
        self.method, self.settings = setup.method, setup.settings
        self._simulations: dict[int, Simulation] = {}
        if reps := self.settings.reps:
            columns = len(designs.variables) if isinstance(designs, Design) else 0
            size = reps * (_BYTES_PER_REPLICATION + columns // 4)
            fits_in_memory(f"The records of {reps:,} replications", size, "Ask for fewer.")

    @cached_property
    def grid(self) -> Grid:
        """The designs, or those among which the worst is sought."""
        if isinstance(self.designs, Worst):
            return self.designs.candidates(self.settings.seed)
        return Grid([self.designs]) if isinstance(self.designs, Design) else self.designs

    def at(self, position: int) -> Simulation:
        """The simulation of one of the designs."""
        if position not in self._simulations:
            if isinstance(self.designs, Design):
                made = Simulation(self.setup, self.designs)
            else:
                grid = self.grid
                made = Simulation(self.setup, grid[position], position, grid.source(position))
            self._simulations[position] = made
        return self._simulations[position]

    def position(self, design: int | str | Design) -> int:
        """Where a design stands, given its position, its name, its code or itself."""
        by_code: dict[object, int] = {
            simulation.code: k for k, simulation in self._simulations.items()
        }
        return by_code[design] if design in by_code else self.grid.position(design)

    def single(self, what: str) -> Simulation:
        """The only simulation, for something that is about one design."""
        if not isinstance(self.designs, Design):
            raise InputError(
                f"{what} is about one design, and {self.designs!r} has many.",
                "Make a study of one of them, or use ms.compare() for a table over a grid.",
            )
        return self.at(0)

    def record(self, replications: int) -> Record:
        """A record of the study that holds no verdict yet."""
        return Record(
            method=self.method.label,
            design=repr(self.designs),
            seed=self.settings.seed,
            risk=self.settings.risk,
            rule=self.settings.rule,
            replications=replications,
        )


def checked_designs(given: object) -> Designs:
    """Refuse whatever is not a design, a grid or a search."""
    if isinstance(given, Grid | Worst):
        return given
    if isinstance(given, list | tuple | dict):
        raise InputError(f"A {type(given).__name__} is not a design.", "Wrap it in ms.Grid(...).")
    return checked_design(given)


def checked_design(design: object) -> Design:
    """Refuse whatever is not a design."""
    if not isinstance(design, Design):
        raise InputError(
            f"{design!r:.80} is not a design.",
            "Give one such as ms.designs.binder(), with the parentheses, or ms.Design(...).",
        )
    return design
