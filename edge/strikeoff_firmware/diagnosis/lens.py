"""A dark mark that stays put in the image while the cloth moves is on the lens."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Mark = dict[str, Any]

MOST_PLACES = 32
SIGHTINGS = 3
FORGET_AFTER_FRAMES, CLEAN_AFTER_FRAMES = 6, 25
LARGEST_UM = 60_000


class Lens:
    def __init__(self, circumference_um: int) -> None:
        self._turn = circumference_um
        self._places: "list[dict[str, Any]]" = []

    def see(self, marks: "list[Mark]") -> None:
        """Takes one frame's strong marks."""
        if not marks and not self._places:
            return
        for known in self._places:
            known["age"] += 1
        for mark in marks:
            if mark["pale"] or max(mark["width_um"], mark["length_um"]) > LARGEST_UM:
                continue
            place = self._place_of(mark)
            if place is None:
                self._places.append({"mark": mark, "seen": 1, "age": 0})
            elif place["age"] and (mark["at_um"] - place["mark"]["at_um"] + 5000) % self._turn > 10_000:
                place.update({"seen": place["seen"] + 1, "age": 0})
                place["mark"] = mark if mark["size_um"] >= place["mark"]["size_um"] else place["mark"]
        fresh = [
            place
            for place in self._places
            if place["age"] < (CLEAN_AFTER_FRAMES if place["seen"] >= SIGHTINGS else FORGET_AFTER_FRAMES)
        ]
        # MicroPython's sort is not stable, so the index settles ties.
        order = sorted((-place["seen"], place["age"], index) for index, place in enumerate(fresh))
        self._places = [fresh[index] for _, _, index in order[:MOST_PLACES]]

    def explains(self, mark: "Mark") -> bool:
        place = None if mark["pale"] else self._place_of(mark)
        return place is not None and place["seen"] > 1

    @property
    def dirty(self) -> bool:
        return bool(self._places) and self._places[0]["seen"] >= SIGHTINGS

    def _place_of(self, mark: "Mark") -> "dict[str, Any] | None":
        for place in self._places:
            other = place["mark"]
            across = abs(mark["x_um"] - other["x_um"]) < 500 + max(mark["width_um"], other["width_um"]) // 2
            if across and abs(mark["y_um"] - other["y_um"]) < 500 + max(mark["length_um"], other["length_um"]) // 2:
                return place
        return None
