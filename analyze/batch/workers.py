"""Sharing a batch among processes, each with the bank open."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TypeVar

from refbank.bank.reader import Bank
from refbank.bank.records import BankIndex
from refbank.parts.library import known_of
from refbank.runtime.forks import can_fork, serve_parent
from refbank.runtime.process import claim
from refbank.runtime.progress import Reporter

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
RUNS_WORTH_A_PROCESS = 4  # starting one costs as much as a few runs
_bank: Bank


def in_processes(
    work: Callable[[_Item, Bank], _Result], items: Sequence[_Item], bank: Bank, jobs: int, reporter: Reporter
) -> list[_Result | None]:
    """The results in order; None for an item whose process was killed."""
    jobs = min(jobs, len(items) // RUNS_WORTH_A_PROCESS)
    if jobs <= 1:
        return [work(item, bank) for item in reporter.track(items, len(items), "Analysing")]
    results = _in_pool(work, items, bank, jobs, reporter)
    # A killed process takes the whole pool with it. One at a time, only the item at fault is lost.
    while lost := [n for n, result in enumerate(results) if isinstance(result, BrokenProcessPool)]:
        again = _in_pool(work, [items[n] for n in lost], bank, 1, reporter)
        at_fault = next((n for n, result in enumerate(again) if isinstance(result, BrokenProcessPool)), None)
        for place, n in enumerate(lost):
            results[n] = None if place == at_fault else again[place]
    return [None if isinstance(result, BrokenProcessPool) else result for result in results]


def _in_pool(
    work: Callable[[_Item, Bank], _Result], items: Sequence[_Item], bank: Bank, jobs: int, reporter: Reporter
) -> list[_Result | BrokenProcessPool | None]:
    if can_fork():
        known_of(bank)  # once, for all of them to share
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start, (bank,))
    else:
        start = (bank.folder, bank.index.model_dump_json())
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _open_bank, start)
    try:
        futures = [pool.submit(_with_bank, work, item) for item in items]
        return [_outcome(future) for future in reporter.track(futures, len(futures), "Analysing")]
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome(future: Future[_Result]) -> _Result | BrokenProcessPool:
    try:
        return future.result()
    except BrokenProcessPool as error:
        return error


def _open_bank(folder: Path, index: str) -> None:
    """The parent has verified this very index, and a build may since have published another."""
    _start(Bank(folder, BankIndex.model_validate_json(index)))


def _start(bank: Bank) -> None:
    global _bank
    claim()
    _bank = bank
    bank.use_one_thread()
    serve_parent()


def _with_bank(work: Callable[[_Item, Bank], _Result], item: _Item) -> _Result:
    return work(item, _bank)
