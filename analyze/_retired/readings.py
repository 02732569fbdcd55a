"""What is known of each dump while a run is judged against one reference."""

from dataclasses import dataclass

from analyze._judge.decide.case import Defect
from analyze._judge.read.footage import Dump, Shot
from analyze.model import ScreenType, State


@dataclass(eq=False)
class Reading:
    dump: Dump
    screen: ScreenType = "unknown"
    state: State = "lead_in"
    slot: int | None = None  # its place in the reference's time
    pose: int | None = None  # that it was judged against
    nearest: int | None = None  # the best pose, whatever the time
    exact: bool = False  # it has that pose pixel for pixel
    area: int | None = None  # of its foreground
    wrong: int = 0  # pixels
    defect: Defect | None = None
    doubt: str | None = None  # why it is neither confirmed nor blamed

    @property
    def number(self) -> int:
        return self.dump.file.number

    @property
    def shot(self) -> Shot:
        if self.dump.shot is None:
            raise ValueError(f"{self.dump.file.path} is unreadable")
        return self.dump.shot

    @property
    def in_scene(self) -> bool:
        return self.state in ("match", "mismatch", "frozen", "doubtful")

    @property
    def is_in_order(self) -> bool:
        """It matches its place in the reference, whatever is wrong with the run as a whole."""
        return self.state == "match" or (self.state == "mismatch" and self.exact)

    def blame(self, defect: Defect) -> None:
        self.state, self.defect, self.doubt = "mismatch", defect, None

    def leave_open(self, doubt: str) -> None:
        self.state, self.defect, self.doubt = "doubtful", None, doubt

    def set_aside(self, state: State) -> None:
        self.state, self.defect, self.doubt = state, None, None
        self.slot, self.pose, self.exact, self.wrong = None, None, False, 0
