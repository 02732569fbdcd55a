"""What the commands that add to the references share."""

import sys
from typing import TYPE_CHECKING

import click

from refbank._cli.common import Terminal
from refbank.errors import RefbankError
from refbank.textfiles import printable

if TYPE_CHECKING:
    from refbank.bank.reader import Bank

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Don't ask.")
scene_option = click.option(
    "--scene", metavar="ID", help="Default: from result.json, else the folder's name."
)


def go_ahead(dry_run: bool, yes: bool) -> bool:
    if dry_run:
        echo("A dry run: nothing was changed.")
    elif not yes and sys.stdin.isatty():
        click.confirm("Go ahead?", abort=True, err=True)
    return not dry_run


def update(bank: "Bank", jobs: int) -> "Bank":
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
