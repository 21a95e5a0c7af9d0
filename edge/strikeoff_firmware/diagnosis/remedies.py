"""Each kind of defect, and what the operator does about it."""

from strikeoff_firmware.diagnosis.rounding import nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Moves smaller than this are lost in the screen's own play.
LEAST_MOVE_MM = 0.08

KINDS = {
    "misfit": ("I", ""),
    "smear": ("I", "smeared along the web; check the gluing, the screen's height and the paste"),
    "screen_damage": ("I", "a hole in the lacquer{place}; patch it or change the screen"),
    "missing": ("II", "not printing; restore the paste feed"),
    "off_shade": ("II", "off shade{shade}; check or remake the paste"),
    "scabby": ("II", "too little coverage; use more pressure, thinner paste or less speed"),
    "mottled": ("II", "blotchy; use less paste and check its viscosity"),
    "stick_in": ("II", "a stick-in{place}; wipe the screen there and check lint removal"),
    "streak": ("II", "a streak{place}; clean or change the squeegee"),
    "resist": ("III", "A pale patch in the cloth{place}: check its preparation"),
    "stain": ("III", "A stain on the cloth{place}: mark it, and look for drips or oil"),
    "hole": ("III", "A hole in the cloth{place}: mark it for cutting out"),
    "lint": ("III", "Lint or a thread on the cloth{place}: check lint removal"),
    "scrimp": ("III", "A scrimp{place}: check the spreader rolls and the tension"),
    "glue": ("III", "A pale streak through all colours{place}: clean the glue unit"),
    "seam": ("III", "A seam: log it and cut it out"),
    "crooked": ("III", "The print is askew on the cloth: check the weft straightener"),
    "bowed": ("III", "The print is bowed on the cloth: check the weft straightener and the tension"),
}


class Adviser:
    """Puts remedies in the words of one run: its stations, and the side that its operator stands on."""

    def __init__(self, names: "list[str]", from_cad: bool, settings: "dict[str, Any]") -> None:
        self.names, self._from_cad = names, from_cad
        self._stations = settings.get("stations") or ()
        self._operator_left = settings.get("operator_side", "left") == "left"
        self._reversed = bool(settings.get("advance_reversed"))

    def station(self, screen: int) -> "int | None":
        """Screens count from 1. A colour that was found without CAD has no station until the user gives it one."""
        if screen <= len(self._stations):
            return int(self._stations[screen - 1])
        return screen if self._from_cad else None

    def who(self, screen: int) -> str:
        station, name = self.station(screen), self.names[screen - 1]
        return "The %s colour" % name if station is None else "Station %d (%s)" % (station, name)

    def moves(self, across_mm: float, along_mm: float, diagonal_mm: float) -> str:
        """What brings a screen with this error back into register."""
        steps = []
        if abs(along_mm) >= LEAST_MOVE_MM:
            steps.append("%s %s mm" % (self._turn(along_mm), _short(along_mm)))
        if abs(across_mm) >= LEAST_MOVE_MM:
            way = "toward" if (across_mm > 0) == self._operator_left else "away from"
            steps.append("move %s mm %s the operator side" % (_short(across_mm), way))
        if abs(diagonal_mm) >= 3 * LEAST_MOVE_MM:
            late_at_far_end = diagonal_mm if self._operator_left else -diagonal_mm
            steps.append("%s the far end %s mm on the diagonal" % (self._turn(late_at_far_end), _short(diagonal_mm)))
        return " and ".join(steps)

    def remedy(self, defect: "dict[str, Any]") -> str:
        if defect["kind"] == "misfit":
            across, along = defect["offset_mm"]
            text = self.moves(across, along, defect["diagonal_mm"] or 0) or "re-register it"
        else:
            place = "" if defect["x_mm"] is None else " %d mm from the left of the view" % round(defect["x_mm"])
            shade = " (%s, delta E %.1f)" % (defect["shade"], defect["delta_e"]) if defect["shade"] else ""
            text = KINDS[defect["kind"]][1].format(place=place, shade=shade)
        return text if defect["screen"] is None else "%s: %s" % (self.who(defect["screen"]), text)

    def _turn(self, late_mm: float) -> str:
        return "advance" if (late_mm > 0) != self._reversed else "retard"


def _short(length_mm: float) -> str:
    digits = 1 if abs(length_mm) >= 0.995 else 2
    return ("%.1f" if digits == 1 else "%.2f") % nearest(abs(length_mm), digits)
