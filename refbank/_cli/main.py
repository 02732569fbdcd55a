import click

from refbank._cli.approve import approve
from refbank._cli.build import build
from refbank._cli.check import check
from refbank._cli.common import CONTEXT
from refbank._cli.demo import demo
from refbank._cli.label import label
from refbank._cli.learn import learn
from refbank._cli.search import search
from refbank._cli.train import train


@click.group(context_settings=CONTEXT, commands=[approve, build, check, demo, label, learn, search, train])
@click.version_option(package_name="refbank")
def refbank() -> None:
    """Visual regression testing for emulator captures.

    Index the reference scenes once with `refbank build`, then judge each capture with `analyze-run`.
    """
