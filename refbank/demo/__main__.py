"""`python -m refbank.demo FOLDER` draws the sample references, as committed in `regtest-references`."""

from pathlib import Path

import click

from refbank.demo import write_references


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def draw(folder: Path) -> None:
    """Draw the demo's reference scenes into a new FOLDER."""
    if folder.exists() and any(folder.iterdir()):
        raise click.UsageError(f"{folder} is not empty. Name a new folder.")
    write_references(folder)


if __name__ == "__main__":
    draw()
