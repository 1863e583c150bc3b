"""Carries out a study on a pool of processes, showing progress."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, TypeVar

import click
import psutil

from kubesimweb.cli.output import fail, progress_bar
from kubesimweb.common.memory import is_out_of_memory
from simulation import SimulationError
from simulation.loading import freeze
from simulation.model.collector import collect_rarely
from simulation.scheduler import load_plugin_file
from simulation.studies.catalogue import AnyStudy
from simulation.studies.study import Prepared, Study, Trial

Answer = TypeVar("Answer")

_INTERRUPTED = 128 + signal.SIGINT

workers_option = click.option(
    "--workers",
    type=click.IntRange(min=1, max=1024),
    metavar="N",
    help="How many runs go on at once.  [default: one per core]",
)

# In a worker process, the study that it works for.
_study: AnyStudy


def conduct(
    kind: type[Study[Any, Any, Answer]],
    prepared: Prepared,
    *,
    workers: int | None,
    plugins: Sequence[Path],
) -> Answer:
    inputs = list(map(freeze, prepared.inputs))
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(
        workers or _cores(),
        initializer=_start_worker,
        initargs=(kind, prepared.question, inputs, plugins),
    )
    try:
        return _answer(kind(prepared.question, inputs), pool)
    except KeyboardInterrupt:
        fail("cancelled", status=_INTERRUPTED)
    except BrokenProcessPool:
        fail("a run's process was killed. If memory ran out, try fewer --workers", status=2)
    finally:
        # The pool itself would wait for the runs that are going on.
        for process in multiprocessing.active_children():
            if process not in others:
                process.kill()
        pool.shutdown(cancel_futures=True)


def _answer(study: Study[Any, Any, Answer], pool: ProcessPoolExecutor) -> Answer:
    readings: dict[str, Any] = {}
    going: dict[Future[Any], str] = {}
    progress = 0.0
    with progress_bar() as show:
        while (step := study.step(readings, {})).wanted:
            asked = set(going.values())
            for trial in step.wanted:
                if trial.name not in asked:
                    asked.add(trial.name)
                    going[pool.submit(_perform, trial)] = trial.name
            progress = max(progress, step.progress)
            done: set[Future[Any]] = set()
            while not done:
                show(progress, f"{len(readings)} done; {step.wanted[0].name}")
                done, _ = wait(going, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in done:
                name = going.pop(future)
                try:
                    readings[name] = future.result()
                except SimulationError as error:
                    raise SimulationError(f"the run for {name} failed: {error}") from None
    return step.answer


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _start_worker(
    kind: type[AnyStudy], question: Any, inputs: list[bytes], plugins: Sequence[Path]
) -> None:
    global _study
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches them all, and the parent acts.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    for path in plugins:
        load_plugin_file(path)
    _study = kind(question, inputs)
    gc.freeze()
    collect_rarely()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _perform(trial: Trial) -> Any:
    try:
        return _study.perform(trial)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
    finally:
        gc.collect()  # A finished cluster is one large cycle.
    # A new error, since the first one's traceback held on to the memory that reporting it needs.
    raise MemoryError
