"""Hand-made evidence of a three-screen job, fed to the diagnosis frame by frame."""

from strikeoff_firmware.diagnosis.diagnose import Diagnosis

TURN_UM = 640_000
FRAMES_A_TURN = 4
FRAME_UM = TURN_UM // FRAMES_A_TURN
NAMES = ["navy", "rose", "sky"]
JOB = {"names": NAMES, "priors": [1 / 3] * 3, "from_cad": True, "circumference_um": TURN_UM, "repeat_um": TURN_UM // 2}
TOLERANCES = {"misfit_mm": 0.3, "delta_e": 3.0, "recurring_spot_mm": 1.0, "single_spot_mm": 3.0}
NO_FIT = -9.0


def reading(across_um=0, along_um=0, diagonal_um=0, **more):
    return dict({"offset_um": [across_um, along_um, diagonal_um], "diagonal_doubt_um": 100, "inked": True}, **more)


def shade(delta_e):
    return reading(delta_e=delta_e, delta_e_76=delta_e, shade="lighter")


def mark(size_um=4000, lack=(), extra=(), x_um=100_000, y_um=80_000, **more):
    """A round mark that the absence of the screens in `lack`, or more of those in `extra`, would explain."""
    made = {"x_um": x_um, "across_um": x_um, "y_um": y_um, "design_mm": [1.0, 2.0]}
    made.update({"size_um": size_um, "width_um": size_um, "length_um": size_um, "strong": True, "solid": True})
    for key, screens in (("lack", lack), ("extra", extra), ("colour", lack + extra)):
        made[key] = [0.0 if screen in screens else NO_FIT for screen in (1, 2, 3)]
    made.update({"screens": [screen - 1 for screen in lack + extra], "under": [screen - 1 for screen in lack]})
    made.update({"pale": bool(lack), "cause": "resist" if lack else "stain", "bare": NO_FIT, "depth": 0.9})
    made.update({"near": [], "beside": [], "doubtful": False, "mild": False})
    return dict(made, **more)


class Cloth:
    def __init__(self, **settings):
        self.diagnosis = Diagnosis(JOB, dict(TOLERANCES, **settings))
        self.at_um, self.events = 0, []

    def frames(self, count, screens=None, marks=(), **more):
        """`screens` has the readings, by screen from 1, of those that are not sound."""
        for _ in range(count):
            evidence = {"from_um": self.at_um, "to_um": self.at_um + FRAME_UM, "sure": True, "skew": 0, "bow": 0}
            evidence["screens"] = [(screens or {}).get(screen, reading()) for screen in (1, 2, 3)]
            evidence["marks"] = [dict(each, at_um=self.at_um + each["y_um"]) for each in marks]
            evidence.update({"restless": [], "moved": [], "repasted": [], "noisy": False})
            self.events += self.diagnosis.feed(dict(evidence, **more))
            self.at_um += FRAME_UM
        return self

    def turns(self, count, *marks):
        """Revolutions whose first frame shows these marks."""
        for _ in range(count):
            self.frames(1, marks=marks).frames(FRAMES_A_TURN - 1)
        return self

    def close(self):
        self.events += self.diagnosis.close(self.at_um)
        return self

    def defects(self):
        """The latest event of each defect that stands."""
        latest = {event["id"]: event for event in self.events if event["type"] == "defect"}
        return [latest[number] for number in sorted(latest) if latest[number]["state"] != "withdrawn"]

    def verdicts(self):
        return [(defect["kind"], defect["screen"]) for defect in self.defects()]

    def states(self):
        return [event["state"] for event in self.events if event["type"] == "defect"]

    def notices(self):
        return [(event["code"], event["state"]) for event in self.events if event["type"] == "notice"]
