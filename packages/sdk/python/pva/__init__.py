"""The part of libpva's report that ``session.getReport()`` fills: the target, each tile's memory, and the cycles."""

from __future__ import annotations

from typing import Any, NamedTuple, NoReturn


class Target(NamedTuple):
    numIPUs: int
    tilesPerIpu: int
    numTiles: int
    bytesPerTile: int
    clockFrequency: int


class Graph(NamedTuple):
    numComputeSets: int
    numEdges: int
    numVertices: int
    numVars: int


class MemoryWithAndWithoutGaps(NamedTuple):
    includingGaps: int
    excludingGaps: int


class TileMemory(NamedTuple):
    total: MemoryWithAndWithoutGaps


class Tile(NamedTuple):
    tileId: int
    memory: TileMemory


class CompilationReport(NamedTuple):
    target: Target
    graph: Graph
    tiles: list[Tile]


class Cycles(NamedTuple):
    total: int
    compute: int
    exchange: int
    sync: int


class ExecutionReport(NamedTuple):
    totalCycles: Cycles


class Report(NamedTuple):
    compilation: CompilationReport
    execution: ExecutionReport

    @staticmethod
    def _of(found: dict[str, Any]) -> Report:
        tiles = [Tile(id, TileMemory(MemoryWithAndWithoutGaps(*sizes))) for id, sizes in enumerate(found["tiles"])]
        return Report(
            CompilationReport(Target(**found["target"]), Graph(**found["graph"]), tiles),
            ExecutionReport(Cycles(**found["totalCycles"])),
        )


def openReport(path: object) -> NoReturn:
    raise NotImplementedError(
        f"Cannot open {path}: the emulator writes no profile.pop. Use session.getReport(), "
        "or open the report.html that autoReport.all writes."
    )
