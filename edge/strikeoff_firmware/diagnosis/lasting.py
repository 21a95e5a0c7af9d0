"""Faults that stay on until someone acts: a screen's register, a screen's paste, the cloth's skew."""

from strikeoff_firmware.diagnosis.episodes import Episode, Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A plain finding counts 1 and an unmistakable one 2.
RAISE_AT = 2
GONE_AFTER_FRAMES = 2
GONE_AFTER_TURNS = 0.75


class Lasting:
    """One question, asked of each frame that can answer it."""

    def __init__(self, journal: Journal, circumference_um: int) -> None:
        self._journal, self._gone_after_um = journal, int(GONE_AFTER_TURNS * circumference_um)
        self.episode: "Episode | None" = None
        self._votes: "dict[str, float]" = {}
        self._start_um = self._clean_frames = self._clean_um = 0
        self.quiet = True
        self.kind = ""  # as last found

    def found(self, kind: str, weight: int, start_um: int, to_um: int) -> "Episode | None":
        """Returns the episode once there is one, for the caller to describe and report."""
        if self.quiet:
            self._start_um, self.quiet = start_um, False
        self._votes = {name: votes * 0.85 for name, votes in self._votes.items()} if self.episode else self._votes
        self._votes[kind] = self._votes.get(kind, 0) + weight
        self.kind, self._clean_frames, self._clean_um = kind, 0, 0
        total = sum(self._votes.values())
        if self.episode is None and total >= RAISE_AT:
            self.episode = self._journal.begin(self._start_um)
        if self.episode:
            facts = self.episode.facts
            facts["kind"] = max(sorted(self._votes), key=lambda name: self._votes[name])
            facts["confidence"] = (0.5 + 0.5 * self._votes[facts["kind"]] / total) * (0.995 - 0.25 * 0.5**total)
            self.episode.end_um = to_um
        return self.episode

    def not_found(self, from_um: int, new_um: int) -> "Episode | None":
        """Returns the episode if this frame clears it."""
        self._clean_frames += 1
        self._clean_um += new_um
        episode = self.episode
        if episode is None:
            self.reset()
        elif self._clean_frames == 1:
            episode.end_um = max(min(episode.end_um, from_um), episode.start_um)
        elif self._clean_frames >= GONE_AFTER_FRAMES and self._clean_um >= self._gone_after_um:
            self._journal.end(episode, "cleared")
            self.reset()
            return episode
        return None

    def close(self, at_um: int, state: str = "closed") -> None:
        if self.episode:
            if not self._clean_frames:
                self.episode.end_um = at_um
            self._journal.end(self.episode, state)
        self.reset()

    def reset(self) -> None:
        self.episode, self._votes, self.quiet, self.kind = None, {}, True, ""

    @property
    def facts(self) -> "dict[str, Any] | None":
        return self.episode.facts if self.episode else None
