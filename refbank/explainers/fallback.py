"""An explainer made of models in order of preference, with a cache in front."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from refbank.errors import ModelUnavailable, RefbankError
from refbank.explainers.base import Caption, Captioner
from refbank.modelcache import ModelCache, key_of
from refbank.modelfiles import first_line
from refbank.pixels import Picture

MAX_CAPTION_CHARACTERS = 400  # an endpoint may ignore the limit on tokens
MAX_EMPTY_ANSWERS = 3  # in a row, after which the model has failed


@dataclass(frozen=True)
class Candidate:
    name: str
    open: Callable[[], Captioner]


class FirstThatWorks:
    """Nothing is opened before the first caption, and a model that has failed is not tried again."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._waiting = list(candidates)
        self._current: Captioner | None = None
        self._failures: list[str] = []
        self._empty_answers = 0
        self._cache = ModelCache("captions")
        self._turn = threading.Lock()  # two threads would load the model twice

    @property
    def notes(self) -> tuple[str, ...]:
        if not (self._failures and self._current):
            return ()
        return (f"Captions are by {self._current.model}, because {self._why()}",)

    def caption(self, picture: Picture) -> Caption:
        with self._turn:
            while self._waiting:
                try:
                    self._current = self._current or self._waiting[0].open()
                    return Caption(self._text(self._current, picture), self._current.model)
                except RefbankError as error:
                    self._failures.append(str(error))
                except Exception as error:  # torch and transformers raise all kinds, MemoryError included
                    self._failures.append(f"{self._waiting[0].name} failed: {first_line(error)}.")
                self._current = None
                del self._waiting[0]
            raise ModelUnavailable(self._why())

    def _text(self, captioner: Captioner, picture: Picture) -> str:
        key = key_of(captioner.identity, str(picture.shape), picture.tobytes())
        if (text := self._cache.text(key)) is None:
            raw = captioner.caption(picture)
            text = " ".join("".join(c if c.isprintable() else " " for c in raw).split())[
                :MAX_CAPTION_CHARACTERS
            ]
            if text:
                self._cache.put_text(key, text)
            self._empty_answers = 0 if text else self._empty_answers + 1
            if self._empty_answers == MAX_EMPTY_ANSWERS:
                self._empty_answers = 0
                raise ModelUnavailable(
                    f"{captioner.model} gave an empty answer {MAX_EMPTY_ANSWERS} times in a row. "
                    "Try another model with --explainer."
                )
        return text

    def _why(self) -> str:
        return " ".join(dict.fromkeys(self._failures))
