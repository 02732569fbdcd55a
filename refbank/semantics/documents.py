"""The documents that a build stores in the bank."""

from pathlib import Path

from refbank.bank.reader import Bank
from refbank.progress import Reporter


def documents_inputs(references: Path) -> str:
    """Changes whenever the documents would, for a cause other than the pictures, profile or embedder."""
    return ""


def make_documents(bank: Bank, reporter: Reporter) -> dict[str, bytes]:
    return {}
