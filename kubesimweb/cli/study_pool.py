"""Runs a study on a pool of processes, showing progress."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from kubesimweb.cli.output import fail, progress_bar
from kubesimweb.common.memory import is_out_of_memory
from kubesimweb.common.processes import kill_with_its_forks
from simulation import Scenario, SimulationError
from simulation.loading import freeze
from simulation.model.python_gc import collect_rarely
from simulation.scheduler import load_plugin_file
from simulation.studies.arguments import Prepared
from simulation.studies.study import AnyStudy, Runs, Trial

_INTERRUPTED = 128 + signal.SIGINT

# In a worker process, the study that it works for.
_study: AnyStudy


def run_study(
    study_class: type[AnyStudy], prepared: Prepared, workers: int | None, plugins: Sequence[Path]
) -> Any:
    """The study's answer. Without a number of `workers`, there is one per core."""
    # A forked worker has the inputs already, and need not read them again.
    is_forked = multiprocessing.get_start_method() == "fork"
    inputs = prepared.inputs if is_forked else list(map(freeze, prepared.inputs))
    earlier_children = multiprocessing.active_children()
    pool = ProcessPoolExecutor(
        workers or _cores(),
        initializer=_start_worker,
        initargs=(study_class, prepared.question, inputs, plugins),
    )
    try:
        return _answer(study_class(prepared.question, prepared.inputs), pool)
    except KeyboardInterrupt:
        fail("cancelled", status=_INTERRUPTED)
    except BrokenProcessPool:
        fail("a run's process was killed. If memory ran out, try fewer --workers", status=2)
    finally:
        # The pool itself would wait for the runs that have started.
        for process in multiprocessing.active_children():
            if process not in earlier_children:
                with suppress(psutil.NoSuchProcess):
                    kill_with_its_forks(psutil.Process(process.pid))
        pool.shutdown(cancel_futures=True)


def _answer(study: AnyStudy, pool: ProcessPoolExecutor) -> Any:
    measurements: dict[str, Any] = {}
    running: dict[Future[Any], str] = {}
    progress = 0.0
    with progress_bar() as show:
        while (step := study.advance(Runs(measurements))).wanted:
            submitted = set(running.values())
            for trial in step.wanted:
                if trial.name not in submitted:
                    submitted.add(trial.name)
                    running[pool.submit(_run_trial, trial)] = trial.name
            progress = max(progress, step.progress)
            done: set[Future[Any]] = set()
            while not done:
                show(progress, f"{len(measurements)} done; {step.wanted[0].name}")
                done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in done:
                name = running.pop(future)
                try:
                    measurements[name] = future.result()
                except SimulationError as error:
                    raise SimulationError(f"the run for {name} failed: {error}") from None
    return step.answer


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _start_worker(
    study_class: type[AnyStudy],
    question: Any,
    inputs: Sequence[Scenario | bytes],
    plugins: Sequence[Path],
) -> None:
    global _study
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches them all, and the parent acts.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    for path in plugins:
        load_plugin_file(path)
    _study = study_class(question, inputs)
    gc.freeze()
    collect_rarely()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_trial(trial: Trial) -> Any:
    try:
        return _study.run_trial(trial)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
    gc.collect()
    # A new error, since the first one's traceback held on to the memory that reporting it needs.
    raise MemoryError
