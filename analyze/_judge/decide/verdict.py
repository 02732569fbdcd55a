"""The one place that says `validated`."""

from collections.abc import Iterable
from typing import Literal

from analyze._judge.compare.sheet import Account
from analyze._judge.decide.doubts import Doubt

Ruling = Literal["validated", "regression", "inconclusive"]


def ruling(accounts: Iterable[Account], doubt: Doubt | None) -> Ruling:
    """One wrong pixel fails. With none, there must also be no doubt that enough was checked."""
    if any(account.total("wrong") for account in accounts):
        return "regression"
    return "inconclusive" if doubt else "validated"
