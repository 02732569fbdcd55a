from pathlib import Path

import click

from refbank._cli.common import Command, Terminal, bank_option
from refbank.errors import RefbankError
from refbank.textfiles import printable


@click.command(cls=Command)
@click.argument("file", type=click.Path(path_type=Path))
@bank_option
def label(file: Path, bank: Path | None) -> None:
    """Apply the corrections in FILE, as saved from the bank's corrections.html.

    They are kept with the references, outrank every other label, and survive rebuilds.
    """
    from refbank.bank.reader import find_bank, open_bank
    from refbank.semantics.corrections import CORRECTIONS, by_take, keep, read_corrections
    from refbank.semantics.revising import relabel

    corrections, terminal = read_corrections(file), Terminal()
    opened = open_bank(find_bank(bank))
    unmatched = by_take(opened, corrections)[1]
    if corrections and len(unmatched) == len(corrections):
        raise RefbankError(
            f"{file}: no correction matches a frame of the bank in {opened.folder}; the first is for "
            f"{unmatched[0].place}. Check scene, variant and frames, or pass --bank."
        )
    known = {subject.name.casefold() for subject in (*opened.profile.actors, *opened.profile.objects)}
    if new := sorted({n for c in corrections for n in (*c.present, *c.absent) if n.casefold() not in known}):
        terminal.say(f"Not in the profile, so taken for actors: {', '.join(new)}.")

    changed = keep(opened.references, corrections)
    kept = "Kept" if changed else "Already kept"
    click.echo(printable(f"{kept} in {opened.references / CORRECTIONS}: {len(corrections)} from {file}."))
    relabel(opened, terminal)
    click.echo(printable(f"Corrections applied to {opened.folder}: {len(corrections) - len(unmatched)}."))
