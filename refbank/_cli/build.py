from pathlib import Path

import click

from refbank._cli.common import Command, Terminal, jobs_option
from refbank.embedders import NAMES
from refbank.textfiles import printable


@click.command(cls=Command)
@click.argument("references", type=click.Path(path_type=Path), default="regtest-references")
@click.option("--bank", type=click.Path(path_type=Path), metavar="DIR", help="Default: REFERENCES/.refbank.")
@click.option("--profile", metavar="NAME|FILE", help="Default: picked from the references' metadata.")
@click.option("--embedder", type=click.Choice(NAMES, case_sensitive=False), default="auto", show_default=True)
@click.option("--model", metavar="DIR|ID", help="A local folder or hub id for the embedder's model.")
@click.option("--scenes", type=click.Path(path_type=Path), metavar="FILE", help="The scene list.")
@jobs_option
def build(
    references: Path,
    bank: Path | None,
    profile: str | None,
    embedder: str,
    model: str | None,
    scenes: Path | None,
    jobs: int,
) -> None:
    """Index the reference scenes. Only what changed since the last build is redone."""
    from refbank.building.build import BuildRequest, build_bank

    built = build_bank(BuildRequest(references, bank, profile, embedder, model, scenes, jobs), Terminal())
    index = built.bank.index
    click.echo(
        f"{len(built.bank.scenes)} scenes, {sum(take.frame_count for take in index.takes)} frames, "
        f"{index.hnsw.vectors} distinct foregrounds ({built.embedded} embedded now), "
        f"HNSW recall {index.hnsw.recall:.3f}."
    )
    click.echo(
        printable(f"The bank {'is up to date' if built.unchanged else 'was written'}: {built.bank.folder}")
    )
