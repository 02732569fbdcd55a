"""Rendering the templates. Scripts and styles are inlined, so that a page is one file."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from analyze.reports.accounts import share_text
from analyze.reports.entry import outcome_of
from analyze.reports.text import MODE_WORDS, SURROGATES, VERDICT_WORDS, counted, listed, spelled, unit_of
from refbank.files.textfiles import script_json
from refbank.runtime.resources import shipped

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup, escape

    from analyze.reports.compiled import CompiledTemplates

    folder = shipped("templates")

    @cache
    def inline(*names: str) -> Markup:
        """Read as they are, since compiling scripts as templates would only cost time."""
        return Markup("\n".join((folder / name).read_text("utf-8") for name in names))

    def with_code(text: str) -> Markup:
        """Escaped first, so that `backticks` are the only markup."""
        return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))

    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=CompiledTemplates(Path(__file__)),
    )
    environment.globals.update(inline=inline, MODE_WORDS=MODE_WORDS, VERDICT_WORDS=VERDICT_WORDS)
    environment.filters.update(
        counted=counted,
        listed=listed,
        unit_of=unit_of,
        outcome=outcome_of,
        share=share_text,
        with_code=with_code,
        percent=lambda share: f"{share:.0%}",
        script_json=script_json,
    )
    return environment


def render(template: str, **values: object) -> bytes:
    """Encoded piece by piece: as one string, a long run's page would take several times the memory."""
    pieces = _environment().get_template(template).generate(values)
    return b"".join(
        (piece if piece.isascii() else SURROGATES.sub(spelled, piece)).encode() for piece in pieces
    )
