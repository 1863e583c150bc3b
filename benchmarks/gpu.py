"""GPU packing on Alibaba's trace of 2023, against the published figures and on other mixes.

    python -m benchmarks.gpu FOLDER [published|mixes|speed]... [--seeds N] [--first-seed N]

FOLDER holds openb_node_list_all_node.csv, openb_pod_list_default.csv and
openb_pod_list_gpuspec33.csv, from data/csv of github.com/hkust-adsl/kubernetes-scheduler-simulator.
"""

import argparse
import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from statistics import fmean

import simulation
from benchmarks.processes import measure
from simulation.studies.fill import fill

Row = dict[str, str]

NODES = "openb_node_list_all_node.csv"
DEFAULT, MODELS = "openb_pod_list_default.csv", "openb_pod_list_gpuspec33.csv"
# Percent of GPU allocated, as the mean of 10 seeds: Weng et al., USENIX ATC 2023.
PUBLISHED = {
    DEFAULT: {"best-fit": 93.08, "fgd": 95.39},
    MODELS: {"best-fit": 93.09, "fgd": 94.55},
}
SCHEDULERS = ("best-fit", "fgd", "gpu-pack")
PODS_IN_A_MIX = 8000
TIMINGS = 3


def allocated(scenario: simulation.Scenario, scheduler: str, seeds: range) -> list[float]:
    found = fill(scenario, scheduler=scheduler, seed=seeds.start, seeds=len(seeds))
    return [100 * run["allocated"] for run in found["runs"]]


def gain(ours: list[float], theirs: list[float]) -> str:
    gains = [a - b for a, b in zip(ours, theirs, strict=True)]
    return f"{fmean(gains):+.2f} ({min(gains):+.2f} to {max(gains):+.2f})"


def published(folder: Path, seeds: range) -> Iterator[str]:
    for trace, figures in PUBLISHED.items():
        scenario, found = simulation.load(folder / NODES, folder / trace), {}
        for name in SCHEDULERS:
            found[name] = allocated(scenario, name, seeds)
            note = f"published {figures[name]}" if name in figures else ""
            note = note or f"over fgd {gain(found[name], found['fgd'])}"
            yield f"{trace:30} {name:9} {fmean(found[name]):.2f}  {note}"


def mixes(folder: Path, seeds: range) -> Iterator[str]:
    with (folder / DEFAULT).open(newline="") as file:
        rows = list(csv.DictReader(file))
    for title, pods in _other_mixes(rows, Random(2023)):
        scenario = simulation.load(folder / NODES, _as_trace(pods))
        fgd, ours = (allocated(scenario, name, seeds) for name in ("fgd", "gpu-pack"))
        yield f"{title:38} fgd {fmean(fgd):.2f}  gpu-pack {fmean(ours):.2f}  {gain(ours, fgd)}"


def speed(folder: Path, seeds: range) -> Iterator[str]:
    """The whole process, as the least of a few. The default scheduler is the baseline."""

    def timed(command: str, trace: str, scheduler: str) -> str:
        arguments = (command, "-f", folder / NODES, "-f", folder / trace, "--scheduler", scheduler)
        seconds = min(measure(*arguments).cpu_seconds for _ in range(TIMINGS))
        return f"kubesim {command:5} {trace:30} {scheduler:9} {seconds:.1f} s of CPU"

    yield timed("run", DEFAULT, "default")
    for name in ("default", *SCHEDULERS):
        yield timed("fill", MODELS, name)


def _other_mixes(rows: list[Row], random: Random) -> Iterator[tuple[str, list[Row]]]:
    def reweighted(factor: float, chosen: Callable[[int], bool]) -> list[Row]:
        weights = [factor if chosen(_gpu_milli(row)) else 1 for row in rows]
        return random.choices(rows, weights, k=PODS_IN_A_MIX)

    def is_share(milli: int) -> bool:
        return 0 < milli < 1000

    def confined(row: Row) -> Row:
        models = random.choice(["G2", "G2|G3", "T4|P100", "V100M16|V100M32|G3", "G2|T4"])
        return row | {"gpu_spec": models} if _gpu_milli(row) and random.random() < 0.6 else row

    def hungry(row: Row) -> Row:
        return row | {"memory_mib": str(int(row["memory_mib"]) * 4 // 3)}

    def invented() -> Row:
        milli = random.choice([0, 125, 200, 333, 400, 500, 700, 900, 1000, 1000, 2000, 4000, 8000])
        gpus = max(milli // 1000, 1)
        return {
            "cpu_milli": str(random.choice([2, 4, 6, 8, 10, 14]) * 1000 * gpus),
            "memory_mib": str(random.choice([8, 16, 24, 32, 56]) * 1024 * gpus),
            "num_gpu": str(gpus if milli else 0),
            "gpu_milli": str(min(milli, 1000)),
        }

    yield "CPU-only pods 2.5 times as common", reweighted(2.5, lambda milli: milli == 0)
    yield "Multi-GPU pods 15 times as common", reweighted(15, lambda milli: milli > 1000)
    yield "Shares 3 times as common", reweighted(3, is_share)
    yield "Shares a tenth as common", reweighted(0.1, is_share)
    yield "60% of GPU pods tied to other models", [confined(row) for row in rows]
    yield "A third more memory for every pod", [hungry(row) for row in rows]
    kinds = [invented() for _ in range(50)]
    rarities = [1 / (rank + 2) for rank in range(len(kinds))]
    yield "50 invented sizes", random.choices(kinds, rarities, k=PODS_IN_A_MIX)


def _gpu_milli(row: Row) -> int:
    return int(row["num_gpu"]) * int(row["gpu_milli"])


def _as_trace(pods: list[Row]) -> simulation.Source:
    text = io.StringIO()
    columns = ["cpu_milli", "memory_mib", "num_gpu", "gpu_milli", "gpu_spec"]
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(pods)
    return simulation.Source("mix.csv", text.getvalue().encode())


PARTS = {part.__name__: part for part in (published, mixes, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all three")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    given = parser.parse_args()
    if missing := [name for name in (NODES, *PUBLISHED) if not (given.folder / name).is_file()]:
        parser.error(f"{given.folder} has no {', '.join(missing)}")
    if not set(given.parts) <= set(PARTS):
        parser.error(f"a part is one of {', '.join(PARTS)}")
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    for part in given.parts or PARTS:
        for line in PARTS[part](given.folder, seeds):
            print(line, flush=True)


if __name__ == "__main__":
    main()
