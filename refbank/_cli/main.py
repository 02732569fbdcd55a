import click

from refbank._cli.build import build
from refbank._cli.common import CONTEXT


@click.group(context_settings=CONTEXT, commands=[build])
@click.version_option(package_name="refbank")
def refbank() -> None:
    """Visual regression testing for emulator captures.

    Index the reference scenes once with `refbank build`, then judge each capture with `analyze-run`.
    """
