from strikeoff_firmware.intervals.lattice import Strip
from strikeoff_firmware.intervals.search import find_repeats


class Dice:
    """The same numbers on both interpreters."""

    def __init__(self, seed):
        self.state = seed * 7919 + 1

    def below(self, limit):
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 24) % limit

    def marks(self, interval_um, slots, first_um=9000):
        return [first_um + slot * interval_um + self.below(601) - self.below(601) for slot in slots]

    def strays(self, count, length_um=280000):
        return [self.below(length_um) for _ in range(count)]


def intervals_mm(*lists):
    return sorted(round(repeat.interval_um / 1000) for repeat in find_repeats([Strip(bands) for bands in lists]))


def test_members_and_missing_bands_are_named():
    (repeat,) = find_repeats([Strip([146000, 10000, 61000, 44100, 180050, 77900, 214000])])
    assert abs(repeat.interval_um - 34000) < repeat.uncertainty_um < 300
    assert repeat.members == [[1, 3, 5, 0, 4, 6]]
    assert [round(at / 1000) for at in repeat.missing_um[0]] == [112]


def test_fewer_than_three_bands_have_no_repeat():
    for bands in ([], [5000], [5000, 39000], [5000] * 6, [5000, 5000, 39000, 39000]):
        assert intervals_mm(bands) == []


def test_any_number_of_bands_may_be_missing():
    assert intervals_mm(Dice(1).marks(34000, (0, 2, 5, 7, 11, 14, 19, 21))) == [34]
    assert intervals_mm(Dice(2).marks(34000, (0, 1, 2, 3, 40, 41, 42, 43))) == [34]


def test_halves_and_doubles_are_settled():
    assert intervals_mm(Dice(3).marks(30000, (0, 2, 3, 4, 6, 7, 8))) == [30]
    assert intervals_mm(Dice(4).marks(60000, range(7)) + [39000]) == [60]
    assert intervals_mm([10500, 44500, 61500, 78500, 112500, 146500]) == [34]


def test_two_rollers_are_found_at_once():
    dice = Dice(5)
    assert intervals_mm(dice.marks(34000, range(8)) + dice.marks(47000, range(6), 20000) + dice.strays(3)) == [34, 47]


def test_pages_pool_their_evidence_across_unknown_gaps():
    dice = Dice(6)
    pages = [dice.marks(94000, (0, 1), 5000 + dice.below(90000)) + dice.strays(2) for _ in range(5)]
    assert [intervals_mm(page) for page in pages] == [[]] * 5
    assert intervals_mm(*pages) == [94]


def test_slots_that_nobody_saw_are_not_missing():
    bands = Dice(7).marks(50000, (0, 1, 2, 30, 31, 32))
    (seen,) = find_repeats([Strip(bands)])
    (unseen,) = find_repeats([Strip(bands, [(0, 130000), (1490000, 1630000)])])
    assert (len(seen.missing_um[0]), unseen.missing_um) == (27, [[]])
    assert unseen.log_odds > seen.log_odds + 5


def test_scattered_bands_seldom_pass_and_rollers_nearly_always():
    claims = right = covered = 0
    for seed in range(200):
        dice = Dice(seed)
        claims += bool(intervals_mm(dice.strays(3 + seed % 10)))
        interval_um = 25000 + dice.below(15000)
        slots = [slot for slot in range(8) if slot != seed % 8]
        for repeat in find_repeats([Strip(dice.marks(interval_um, slots) + dice.strays(4))])[:1]:
            right += abs(repeat.interval_um / interval_um - 1) < 0.02
            covered += abs(repeat.interval_um - interval_um) <= repeat.uncertainty_um
    assert claims <= 8 and right >= 194 and covered >= 184, (claims, right, covered)


def test_a_place_far_down_the_web_changes_nothing():
    bands = Dice(8).marks(251000, range(9))
    near, far = (find_repeats([Strip([at + offset for at in bands])])[0] for offset in (0, 10**13))
    assert (near.interval_um, near.log_odds) == (far.interval_um, far.log_odds)
