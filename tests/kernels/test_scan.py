import numpy as np
import pytest

from kernels.scenes import cut, in_every_layout, noise, patches, view_of
from strikeoff_kernels import scan as scanning
from strikeoff_kernels.appraise import Gauge, appraise
from strikeoff_kernels.envelope import HEADROOM, Envelope
from strikeoff_kernels.palette import TABLE_SHAPE
from strikeoff_kernels.scan import MOST_BLOBS, Scanner, step_profile
from strikeoff_kernels.view import LEVEL_PEDESTAL, aligned_view

GREY = 120
DISC = np.intc([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


def envelope_of(exemplar):
    return Envelope(exemplar, np.zeros(TABLE_SHAPE, np.uint8), np.full((256, 3), 8.0), 0.1, True)


def measures_of(view, exemplar, scan, least_for_disc=1, disc=DISC):
    return appraise(view, exemplar, scan, Gauge(disc, least_for_disc, 99, 1, 0), np.zeros(6, np.float32))[0]


def grey(rows, columns):
    return np.full((rows, columns, 3), GREY, np.uint8)


def scan_grey(frame, least_mass=1, **options):
    shape = frame.shape[:2]
    return Scanner(shape, **options).scan(aligned_view(frame), envelope_of(grey(*shape)), least_mass)


def excess_map(scan, shape):
    excess = np.zeros(shape, int)
    for *_, first, end in scan.blobs:
        x, y, amount = scan.pixels[first:end].T
        excess[y, x] += amount
    return excess


def plain_excess(frame, envelope, corner, gain):
    level = np.minimum((frame + float(LEVEL_PEDESTAL)) * gain * HEADROOM, 255)
    low, high = (cut(each[:, : envelope.columns], corner, frame.shape) for each in (envelope.low, envelope.high))
    return np.abs(level - level.clip(low, high)).max(2)


@in_every_layout
@pytest.mark.parametrize(
    ("shape", "period", "corner"),
    [
        ((45, 131), (90, 50), (77, 31)),
        ((33, 64), (5, 3), (-13, -1000)),
        ((21, 40), (1, 1), (9, 9)),
        ((2, 2), (30, 30), (29, 29)),
    ],
)
def test_excess_is_the_distance_outside_the_envelope(layout, shape, period, corner):
    envelope, frame, gain = envelope_of(patches(0, *period[::-1])), noise(1, *shape, 3), np.array([0.8, 1, 1.7])
    scanner = Scanner(shape, least_row_excess=1, most_pixels=frame.size)
    scan = scanner.scan(view_of(layout(frame), period, corner, gain), envelope, 1)
    assert not scan.overflow
    np.testing.assert_allclose(excess_map(scan, shape), plain_excess(frame, envelope, corner, gain), atol=1.4)


@pytest.mark.parametrize("tilt", [0.01, 0.025, 0.06])
def test_each_tile_takes_its_own_offset_and_gain(tilt):
    exemplar, shape = patches(2, 60, 70) // 2, (64, 400)
    y, x = np.indices(shape)
    across, along, lamp = 0.005 * x - tilt * y + 11, tilt * x - 25, 0.9 + 0.1 * x / 399
    seen = exemplar[np.round(y + along).astype(int) % 60, np.round(x + across).astype(int) % 70]
    frame = np.round((seen + LEVEL_PEDESTAL) / lamp[..., None] - LEVEL_PEDESTAL).astype(np.uint8)
    corners = np.ix_([0, -1], [0, -1])
    view = view_of(frame, (70, 60), np.dstack([across, along])[corners], lamp[corners][..., None], nodes=(2, 2))
    scanner, envelope = Scanner(shape), envelope_of(exemplar)
    assert not len(scanner.scan(view, envelope, 1).blobs)
    view.field[:] = view.field.mean((0, 1))
    assert len(scanner.scan(view, envelope, 1).blobs)


def test_blobs_join_across_tiles_and_gaps_of_one_pixel():
    frame = grey(70, 140)
    frame[30:35, 60:70] = frame[30:35, 71] = frame[30:35, 74] = frame[69, 139] = frame[0, 0] = 0
    scan = scan_grey(frame)
    assert scan.blobs[:, :4].tolist() == [[0, 0, 1, 1], [60, 30, 72, 35], [74, 30, 75, 35], [139, 69, 140, 70]]
    assert (scan.blobs[:, 4] / scan.blobs[0, 4]).tolist() == [1, 55, 5, 1]
    assert scan_grey(frame, least_mass=5 * scan.blobs[0, 4]).blobs[:, 0].tolist() == [60, 74]


def test_faint_rows_are_dropped_as_noise():
    frame = grey(20, 30)
    frame[5, 5, 0] = frame[12, 5:15, 0] = GREY + 20
    excess = scan_grey(frame, least_row_excess=1).pixels[0, 2]
    assert scan_grey(frame, least_row_excess=excess + 1).blobs[:, :4].tolist() == [[5, 12, 15, 13]]


def test_slack_is_taken_off_every_excess():
    frame, envelope = grey(20, 30), envelope_of(grey(20, 30))
    frame[5, 5], frame[12, 20] = GREY + 20, GREY + 60
    tight, slack = (Scanner((20, 30), 1).scan(aligned_view(frame), envelope, 1, slack) for slack in (0, 15))
    assert len(tight.blobs) == 2 and slack.blobs[:, 4].tolist() == [tight.blobs[1, 4] - 15]


def test_masked_columns_raise_nothing():
    frame, watched = grey(20, 200), np.ones(200, np.uint8)
    frame[5], watched[50:140] = 0, 0
    scan = Scanner((20, 200)).scan(view_of(frame, (9, 9), watched=watched), envelope_of(grey(9, 9)), 1)
    assert scan.blobs[:, :4].tolist() == [[0, 5, 50, 6], [140, 5, 200, 6]]


@pytest.mark.parametrize(("step", "most_pixels"), [(1, 500), (3, 2 * MOST_BLOBS)])
def test_an_overflow_is_reported_and_leaves_nothing_behind(step, most_pixels):
    frame, envelope = grey(150, 150), envelope_of(grey(150, 150))
    frame[::step, ::step] = 0
    scanner = Scanner((150, 150), most_pixels=most_pixels)
    assert scanner.scan(aligned_view(frame), envelope, 1).overflow
    frame[:], frame[148, 70] = GREY, 0
    after = scanner.scan(aligned_view(frame), envelope, 1)
    assert not after.overflow and after.blobs[:, :4].tolist() == [[70, 148, 71, 149]]


def test_a_blob_that_finds_too_little_room_is_an_overflow():
    frame = grey(60, 60)
    frame[:10, :10] = frame[30:50, 30:50] = 0
    assert scan_grey(frame, least_mass=500, most_pixels=102).overflow


def test_any_byte_but_zero_watches_a_column():
    frame, envelope = noise(5, 20, 64, 3), envelope_of(grey(9, 9))
    views = [view_of(frame, (9, 9), watched=np.full(64, byte, np.uint8)) for byte in (1, 255)]
    one, other = (Scanner((20, 64)).scan(view, envelope, 1) for view in views)
    np.testing.assert_array_equal(one.blobs, other.blobs)
    np.testing.assert_array_equal(one.profile, other.profile)


def test_the_profile_shows_a_faint_band_at_its_exemplar_row():
    frame = grey(50, 128)
    frame[20] -= 4
    scan = Scanner((50, 128)).scan(view_of(frame, (9, 9), (0, 300)), envelope_of(grey(9, 9)), 1)
    rows = np.flatnonzero(scan.profile[:, 1])
    assert not len(scan.blobs) and (rows + scan.first_row).tolist() == list(range(300, 350))
    height = scan.profile[rows, 0] / frame[0].size
    np.testing.assert_allclose(height - height[0], -4 * HEADROOM * (np.arange(50) == 20), atol=0.5)


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_threads_change_nothing(threads, monkeypatch):
    monkeypatch.setattr(scanning, "SHARED_FROM_PIXELS", 0)
    exemplar, rng = patches(3, 80, 90), np.random.default_rng(4)
    frame = cut(exemplar, (10, 70), (141, 150))
    frame[:, 40], frame[rng.random((141, 150)) < 0.005] = 0, 255
    view = view_of(frame, (90, 80), rng.normal((10, 70), 0.5, (3, 4, 2)), rng.normal(1, 0.01, (3, 4, 3)))
    alone, shared = (Scanner((141, 150), threads=n).scan(view, envelope_of(exemplar), 20) for n in (1, threads))
    assert len(alone.blobs) > 20
    np.testing.assert_array_equal(shared.blobs, alone.blobs)
    np.testing.assert_array_equal(excess_map(shared, (141, 150)), excess_map(alone, (141, 150)))
    np.testing.assert_array_equal(shared.profile, alone.profile)


@in_every_layout
@pytest.mark.parametrize("colour", [(40, 40, 40), (230, 230, 230), (200, 120, 60)])
@pytest.mark.parametrize("side", [5, 24])
def test_a_blob_is_appraised_in_log_lightness_and_chroma(layout, colour, side):
    frame, exemplar, gain = grey(40, 40), grey(3, 2), 1.02
    frame[-side:, :side] = colour
    view = view_of(layout(frame), (2, 3), (-7, 5), gain)
    scan = Scanner((40, 40)).scan(view, envelope_of(exemplar), 1)
    error = np.log(gain * np.add(colour, LEVEL_PEDESTAL) / (GREY + LEVEL_PEDESTAL))
    square, chroma, paler = error.mean() ** 2, 3 * error.var(), error.mean() > 0
    wanted = [
        side**2 * square * (not paler),
        side**2 * square * paler,
        side**2 * chroma,
        square,
        square,
        side**2 * chroma,
    ]
    np.testing.assert_allclose(measures_of(view, exemplar, scan, 9), [wanted], rtol=0.02, atol=1e-3)
    assert measures_of(view, exemplar, scan, side**2 + 1)[0, 4] == 0


def test_only_blobs_that_reach_a_bar_are_listed_and_a_long_one_has_no_peak():
    frame = grey(40, 40)
    frame[3:5, 3:5] = frame[20:22, 10:30] = 40
    view, scan, never = aligned_view(frame), scan_grey(frame), 1e9
    gauge = Gauge(DISC, 1000, 5, 0.25, 0)
    assert appraise(view, grey(40, 40), scan, gauge, np.float32([5, never, never, never, never, never]))[1] == [1]
    assert appraise(view, grey(40, 40), scan, gauge, np.float32([never, never, never, 0.1, never, never]))[1] == [0]


def test_the_profile_in_steps_gives_a_level_and_a_weight():
    scan = scan_grey(grey(8, 8))._replace(profile=np.intc([(300, 999), (700, 1000), (900, 999), (0, 0), (5, 5)]))
    np.testing.assert_allclose(step_profile(scan, 2, 0.5, 0.2, 1 / 1500), [(0, 0.08), (1, 2 / 3)], atol=1e-3)


def test_an_edge_one_pixel_out_is_appraised_as_no_error():
    exemplar = grey(20, 20)
    exemplar[:, 10:] = 30
    frame = grey(20, 20)
    frame[:, 9] = 30
    scan = scan_grey(frame)
    assert len(scan.blobs) == 1
    np.testing.assert_allclose(measures_of(aligned_view(frame), exemplar, scan, 1000), 0, atol=1e-6)


def test_wrong_shapes_are_refused():
    view, envelope = aligned_view(grey(10, 12)), envelope_of(grey(10, 12))
    scan = Scanner((10, 12)).scan(view, envelope, 1)
    for call in (
        lambda: Scanner((10, 12), threads=0),
        lambda: Scanner((10, 13)).scan(view, envelope, 1),
        lambda: Scanner((10, 12)).scan(view, envelope_of(grey(12, 10)), 1),
        lambda: measures_of(view, grey(12, 10), scan, 1),
        lambda: measures_of(view, grey(10, 12), scan, disc=DISC[:0]),
    ):
        with pytest.raises(ValueError):
            call()
