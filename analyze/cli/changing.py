"""What the commands that add to the references share."""

import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from analyze.cli.common import Terminal
from refbank.files.textfiles import printable
from refbank.runtime.errors import BankError, RefbankError

if TYPE_CHECKING:
    from refbank.bank.reader import Bank

_Result = TypeVar("_Result")
UNDOING = ".undoing"  # in the bank, from when an approval is taken back until the bank is updated

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Don't ask.")
scene_option = click.option(
    "--scene", metavar="ID", help="Default: from result.json, else the folder's name."
)


class _Outdated(Exception):
    """Another command changed the bank or the references while this one waited for its answer."""


class Change:
    """One command's turn. It reads and writes under the bank's lock, and lets go of that only to ask."""

    def __init__(self, folder: Path | None, jobs: int, dry_run: bool, yes: bool) -> None:
        from refbank.bank.reader import find_bank

        self._folder, self.jobs, self.dry_run, self._yes = find_bank(folder), jobs, dry_run, yes
        self._lock, self._agreed = ExitStack(), list[object]()

    @property
    def is_unseen(self) -> bool:
        """Nobody will be asked, and nobody has said yes."""
        return not (self.dry_run or self._yes or sys.stdin.isatty())

    def run(self, work: Callable[["Bank"], _Result]) -> _Result:
        """`work` plans, calls `go_ahead`, and carries out. It starts again if its plan is outdated."""
        from refbank.bank.store import read_index

        read_index(self._folder)  # taking the lock would make a bank's folder where there is none
        with self._lock:
            if not self.dry_run:
                self._take_lock()
            while True:
                try:
                    return work(self._opened())
                except _Outdated:
                    echo("The bank has changed meanwhile, so this is checked again.")

    def go_ahead(
        self, bank: "Bank | None", things: Collection[object], ask: Callable[[], None] | None = None
    ) -> bool:
        """`things` are what the user agrees to, and is asked about only once.

        `ask` raises on a no. Without it the question is put only on a terminal.
        """
        is_asked = not self._yes and (ask is not None or sys.stdin.isatty())
        if self.dry_run:
            echo("A dry run: nothing was changed.")
        elif is_asked and bank is None:  # there is no lock yet, and nothing that is added overwrites
            (ask or _ask)()
        elif is_asked and bank and any(thing not in self._agreed for thing in things):
            before = _state(bank)
            self._lock.close()
            (ask or _ask)()
            self._agreed += things
            self._take_lock()
            if _state(bank) != before:
                raise _Outdated
        return not self.dry_run

    def _take_lock(self) -> None:
        from refbank.bank.store import locked

        self._lock.enter_context(locked(self._folder, Terminal().say))

    def _opened(self) -> "Bank":
        """The bank, once any replacement that a kill interrupted is finished."""
        from refbank.bank.reader import open_bank
        from refbank.files.moves import finish_moves, is_interrupted

        bank = open_bank(self._folder, self.jobs)
        if bank.references.is_file():
            raise RefbankError(
                f"The references are in {bank.references}. Unpack it and build again to change them."
            )
        if self.dry_run or not is_interrupted(bank.references):
            return bank
        finish_moves(bank.references)
        echo("Finished a change to the references that was interrupted.")
        return _rebuilt(bank, self.jobs)


def first_bank(given: Path | None, jobs: int, dry_run: bool) -> tuple[Path, Path | None]:
    """The bank's folder, built if only its references are there. With neither, also where those are to go."""
    from analyze.suite.place import Place
    from refbank.bank.reader import find_bank
    from refbank.bank.store import INDEX
    from refbank.building.build import BuildRequest, build_bank
    from refbank.inputs.references import NoScenes, find_references

    with suppress(BankError):
        if ((folder := find_bank(given)) / INDEX).exists():
            return folder, None
    place = Place.find(given, Path.cwd(), Path.cwd())
    try:
        if place.references.exists() and find_references(place.references):
            if dry_run:
                raise RefbankError(f"{place.references} has no bank to judge by. Run `refbank build` first.")
            build_bank(BuildRequest(place.references, place.bank, embedder="builtin", jobs=jobs), Terminal())
            return place.bank, None
    except NoScenes:
        pass
    return place.bank, place.references


def _ask() -> None:
    click.confirm("Go ahead?", abort=True, err=True)


def _state(bank: "Bank") -> object:
    """All that a command changes, also one that is killed before it has updated the bank."""
    from analyze.accept.journal import JOURNAL
    from refbank.bank.store import read_index
    from refbank.files.moves import is_interrupted
    from refbank.inputs.approvals import approvals_in
    from refbank.inputs.lessons import accepted_folders
    from refbank.inputs.references import find_references

    root, index = bank.references, read_index(bank.folder)
    return (
        index.inputs,
        index.special_screens,
        is_interrupted(root) or approvals_in(find_references(root)),
        accepted_folders(root),
        (root / JOURNAL).exists() and (root / JOURNAL).read_bytes(),
    )


def update(bank: "Bank", jobs: int, profile: str | None = None) -> "Bank":
    """`profile` is a name or a file, to take the place of the bank's."""
    from refbank.bank.reader import Bank
    from refbank.building.build import relative_name

    if profile:
        source = relative_name(Path(profile), bank.folder) if Path(profile).is_file() else profile
        bank = Bank(bank.folder, bank.index.model_copy(update={"profile_source": source}), jobs)
    bank = _rebuilt(bank, jobs)
    (bank.folder / UNDOING).unlink(missing_ok=True)
    return bank


def _rebuilt(bank: "Bank", jobs: int) -> "Bank":
    from refbank.building.build import rebuild

    try:
        bank = rebuild(bank, jobs, Terminal()).bank
    except RefbankError as error:
        raise RefbankError(
            f"{error} The change to the references stands; then run `refbank build`."
        ) from error
    echo(f"The bank is up to date: {bank.folder}")
    return bank


def echo(line: str) -> None:
    click.echo(printable(line))
