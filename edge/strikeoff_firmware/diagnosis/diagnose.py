"""Takes each frame's evidence and gives the events that follow from it.

Evidence is a JSON-able dict, so a recording of it gives the same verdicts on any Python:

    from_um, to_um   the cloth that the frame shows
    sure             whether the count of repeats since the last frame is certain
    resumed          whether the frame before was blank, or matched nothing
    screens          for each screen: state, inked, offset_um, doubt_um, diagonal_doubt_um,
                     delta_e, delta_e_76, shade
    restless         the screens, from 0, that the frame shows otherwise than the reference does
    moved            those of them that the reference has drawn anew
    repasted         those whose paste is changing
    noisy            whether the envelope had to be widened, for specks all over the frame or for compression
    skew, bow        of the cloth, as shares of the view's width
    marks            what lies outside the envelope, with each screen's log likelihood of having caused it
    witness          for a screen that is first blamed in this frame: the scores of the wrong pixels, and a picture
"""

from strikeoff_firmware.diagnosis.decision import by_position, posterior, rounded
from strikeoff_firmware.diagnosis.episodes import Episode, Journal
from strikeoff_firmware.diagnosis.lasting import Lasting
from strikeoff_firmware.diagnosis.marks import Marks
from strikeoff_firmware.diagnosis.remedies import KINDS, Adviser
from strikeoff_firmware.diagnosis.screens import ScreenJudge
from strikeoff_firmware.diagnosis.symptoms import Unrest, is_sliver, is_wide, of_change, outgrows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Record = dict[str, Any]

CROOKED_FROM, BOWED_FROM = 0.014, 0.008
WRONG_JOB = "The print is not the taught one: wrong job, colourway or base cloth?"
WRONG_JOB_AFTER_TURNS = 1.5
NOISY = "The pictures are noisier than those taught, so faint marks may be missed: check the camera, or teach again"
NOISY_AFTER_FRAMES = 12


class Diagnosis:
    """`job` has names, priors, from_cad, circumference_um and repeat_um; `settings` the fields of the user's settings.

    `ask_witness(screen)` is called when the evidence holds no witness for a screen that is being blamed.
    """

    def __init__(self, job: "Record", settings: "Record", ask_witness: "Callable[[int], Record] | None" = None) -> None:
        self._job, self._turn, self._ask_witness = job, job["circumference_um"], ask_witness
        self.journal = Journal(Adviser(job["names"], job["from_cad"], settings))
        self.judges = [ScreenJudge(screen + 1, self.journal, self._turn) for screen in range(len(job["names"]))]
        self.marks = Marks(
            self.journal, self._turn, job["repeat_um"], (job.get("wander_um", 0), job.get("slack_um", 0))
        )
        self._cloth = Lasting(self.journal, self._turn)
        self._to_um: "int | None" = None
        self._lost_um = self._noisy_frames = 0
        self.configure(settings)

    def configure(self, settings: "Record") -> None:
        adviser = self.journal.adviser = Adviser(self._job["names"], self._job["from_cad"], settings)
        priors, weights = list(self._job["priors"]), settings.get("priors")
        if weights:
            stations = [adviser.station(screen + 1) or 0 for screen in range(len(priors))]
            priors = [
                weights[station - 1] if 0 < station <= len(weights) else sum(weights) / len(weights)
                for station in stations
            ]
        self._limits: "Record" = {"priors": priors, "delta_e": settings["delta_e"]}
        for key, name in (
            ("misfit_um", "misfit_mm"),
            ("recurring_um", "recurring_spot_mm"),
            ("single_um", "single_spot_mm"),
        ):
            self._limits[key] = int(settings[name] * 1000)

    def feed(self, evidence: "Record") -> "list[Record]":
        from_um, to_um = evidence["from_um"], evidence["to_um"]
        joined = self._to_um is not None and from_um <= self._to_um
        new_um = to_um - self._to_um if joined and self._to_um is not None else to_um - from_um
        span = (to_um - new_um if joined else max(from_um, 0), to_um, max(new_um, 0))
        self._to_um, self._lost_um = to_um, 0

        if evidence.get("resumed"):
            for question in self._questions():
                if question.episode is None:
                    question.reset()
        self._judge_cloth(evidence, span)
        wrong_job = self._judge_screens(evidence, span)
        marks = evidence["marks"]
        if wrong_job or evidence.get("resumed"):  # leader cloth may fill part of the frames on each side of it
            marks = [] if wrong_job else [mark for mark in marks if not mark["pale"]]
            self.marks.forget_waiting()
        elif not self._cloth.quiet:  # cloth that is pulled out of shape leaves slivers along its edges
            marks = [mark for mark in marks if "lack" in mark and not is_sliver(mark)]
        faults = [
            (judge.screen - 1, question.kind, question.episode is not None)
            for judge in self.judges
            for question in (judge.geometry, judge.paste)
            if question.kind
        ]
        self._judge_noise(evidence["noisy"] and not faults, to_um)
        reaches_um = [judge.reach_um() for judge in self.judges] if faults else []
        unrest = Unrest(evidence["restless"], evidence["moved"], evidence["repasted"], faults, reaches_um)
        self.marks.feed(marks, (from_um, to_um, evidence["sure"]), unrest, self._limits)
        return self.journal.take()

    def lost(self, at_um: int, length_um: int) -> "list[Record]":
        """Printed cloth went by that matched the job nowhere."""
        self._lost_um += length_um
        if self._lost_um > WRONG_JOB_AFTER_TURNS * self._turn:
            self.journal.notice("wrong_job", None, at_um, WRONG_JOB)
        return self.journal.take()

    def close(self, at_um: int) -> "list[Record]":
        """Ends every open episode and notice. Feeding may go on afterwards."""
        self.marks.close(at_um, self._limits)
        for question in self._questions():
            question.close(at_um)
        self.journal.clear_notices(at_um)
        return self.journal.take()

    def _questions(self) -> "list[Lasting]":
        return [self._cloth] + [part for judge in self.judges for part in (judge.geometry, judge.paste)]

    def _judge_screens(self, evidence: "Record", span: "tuple[int, int, int]") -> bool:
        """Returns whether everything has changed together, which is one question and no screen's fault."""
        readings, limits = evidence["screens"], self._limits
        off_shade = [
            "delta_e" in reading and judge.shade_is_off(reading, limits["delta_e"])
            for judge, reading in zip(self.judges, readings)
        ]
        # A new paste that is paler or darker than its neighbours can also pass for a missing or smeared one.
        changed = sum(off_shade) + sum("state" in reading for reading in readings)
        if any(off_shade) and changed >= max(3, 0.6 * len(readings)):
            self.journal.notice("wrong_job", None, span[1], WRONG_JOB)
            self.marks.excuse(span[0] - self._turn, lambda mark: True)
        elif 2 * changed < sum("inked" in reading for reading in readings):
            self.journal.notice("wrong_job", None, span[1], None)
        wrong_job = self.journal.has_notice("wrong_job", None)
        marked = any(off_shade) and any(is_wide(mark) and not mark.get("mild") for mark in evidence["marks"])
        for judge, reading, is_off in zip(self.judges, readings, off_shade):
            if wrong_job:
                judge.paste.close(span[1], "withdrawn")
                judge.geometry.close(span[1], "withdrawn")
                continue
            # On cloth that is out of shape, a screen with few edges in view takes up what the field cannot follow.
            limit_um = limits["misfit_um"] * (1 if self._cloth.quiet or judge.geometry.episode else 2)
            for episode in (
                judge.judge_geometry(reading, span, limit_um, judge.screen - 1 in evidence["moved"]),
                None if is_off and marked else judge.judge_paste(reading, span, is_off),
            ):
                if episode:
                    self._turning_point(episode, evidence)
        return wrong_job

    def _turning_point(self, episode: Episode, evidence: "Record") -> None:
        """A fault of a whole screen began or ended here, so what it explains nearby was only its symptom."""
        screen, of_paste = episode.facts["screen"] - 1, KINDS[episode.facts["kind"]][0] == "II"
        from_um = (episode.end_um if episode.sent else episode.start_um) - self._turn
        reach_um = self.judges[screen].reach_um() if episode.facts["kind"] == "misfit" else None
        self.marks.excuse(from_um, lambda mark: of_change(mark, screen, of_paste) and not outgrows(mark, reach_um))
        if episode.sent:
            return
        witness = evidence.get("witness", {}).get(str(screen)) or (self._ask_witness and self._ask_witness(screen))
        if witness:
            priors = self._limits["priors"]
            episode.picture = witness.get("picture")
            episode.facts["hypotheses"] = {
                "I": rounded(posterior(witness["changed"], priors)),
                "II": rounded(by_position(witness["position"])),
                "published": rounded(posterior(witness["colour"], priors)),
            }
        self.journal.report(episode)

    def _judge_noise(self, noisy: bool, at_um: int) -> None:
        if noisy or self._noisy_frames:
            self._noisy_frames = min(self._noisy_frames + (1 if noisy else -1), NOISY_AFTER_FRAMES)
            if self._noisy_frames in (0, NOISY_AFTER_FRAMES):
                self.journal.notice("noisy", None, at_um, NOISY if noisy else None)

    def _judge_cloth(self, evidence: "Record", span: "tuple[int, int, int]") -> None:
        skew, bow = abs(evidence["skew"]) / CROOKED_FROM, abs(evidence["bow"]) / BOWED_FROM
        if max(skew, bow) > (0.7 if self._cloth.episode else 1):
            episode = self._cloth.found("bowed" if bow > min(skew, 1) else "crooked", 1, span[0], span[1])
            if episode:
                if not episode.sent:
                    self.marks.excuse(episode.start_um - self._turn // 2, is_sliver)
                shape = "The print is skewed %.1f %% and bowed %.1f %%, in all colours alike"
                episode.facts["reasons"] = [shape % (100 * evidence["skew"], 100 * evidence["bow"])]
                self.journal.report(episode)
        elif not self._cloth.quiet:
            self._cloth.not_found(span[0], span[2])
