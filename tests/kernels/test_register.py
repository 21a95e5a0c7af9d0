"""Plants a field and each screen's register in a print of soft squares, and recovers them."""

import numpy as np
import pytest

from kernels.scenes import between_nodes, in_every_layout, noise, view_of
from strikeoff_kernels.register import PROBE, PROBE_CENTRE, PROBE_LENGTH, SCREEN_TERMS, SEARCH_REACH, Registrar
from strikeoff_kernels.view import LEVEL_PEDESTAL

PERIOD, SHAPE, NODES, HALF_SIDE = 64, (200, 230), (3, 4), 8
CORNER = np.array([-70, 1000])
# Screens 0 and 1 print squares apart. Screen 2's square butts against screen 1's right edge, and wraps round.
CENTRES = np.array([(16, 16), (44, 48), (60, 48)])
INKS = np.array([(150, 20, 20), (20, 110, 10), (10, 20, 110)])
IN_REGISTER = np.zeros((3, SCREEN_TERMS))
SLACKS = np.array([4, 0.5, 0.0])


def printed(x, y, errors=IN_REGISTER, across=0):
    """Levels at exemplar points. A screen's errors are across, along, diagonal and spread."""
    level = np.full((*np.shape(x), 3), 240.0)
    for centre, ink, (right, late, diagonal, spread) in zip(CENTRES, INKS, errors, strict=True):
        cover = 1
        for offset in (x - centre[0] - right, y - centre[1] - late - diagonal * across):
            distance = np.abs((offset + PERIOD / 2) % PERIOD - PERIOD / 2)
            cover = cover * (0.5 + 0.5 * np.tanh((HALF_SIDE + spread - distance) / 1.5))
        level -= cover[..., None] * ink
    return level


def probe_at(site, along_web, first, grow, second=-1):
    direction = np.eye(2)[along_web]
    points = site + np.outer(np.arange(PROBE_LENGTH) - PROBE_CENTRE, direction)

    def change_moving_back(screens):
        errors = np.zeros((3, SCREEN_TERMS))
        errors[screens, :2] = -0.01 * direction
        return (printed(*points.T, errors) - printed(*points.T, -errors)) / 0.02

    together, alone = change_moving_back([0, 1, 2]), change_moving_back([first])
    share = (together * alone).sum() / (together**2).sum()
    apart, paired = alone - share * together, second >= 0
    probe = np.zeros((), PROBE)
    probe["profile"], probe["shift_filter"] = printed(*points.T) + LEVEL_PEDESTAL, together / (together**2).sum()
    probe["gap_filter"] = apart / (apart**2).sum() if paired else 0
    probe["along_web"], probe["normal"], probe["weights"], probe["share"] = (
        along_web,
        direction,
        (20, 20 * paired),
        share,
    )
    probe["grow"], probe["screens"], probe["sound_energy"] = (grow, -grow), (first, second), 2000
    return site % PERIOD, probe


def edge_probes(butted_first):
    """`butted_first` is the screen, 1 or 2, that the probes on their common edge name first."""
    for screen, centre in enumerate(CENTRES):
        for along_web in (0, 1):
            for side in (-1, 1):
                butted = (screen, along_web, side) in ((1, 0, 1), (2, 0, -1))
                for aside in (-2, 2) if screen == butted_first or not butted else ():
                    site = centre + np.roll((side * HALF_SIDE, aside), along_web)
                    yield probe_at(site, along_web, screen, side, 3 - screen if butted else -1)


def registrar_of(butted_first=1, nodes=NODES):
    sites, probes = zip(*sorted(edge_probes(butted_first), key=lambda pair: pair[0][1]), strict=True)
    registrar = Registrar(0.01 * np.eye(2 * nodes[0] * nodes[1]), nodes, 3, np.full(SCREEN_TERMS, 0.1))
    exemplar = np.round(printed(*np.indices((PERIOD, PERIOD))[::-1])).astype(np.uint8)
    registrar.use(np.intc(sites), np.array(probes), exemplar)
    return registrar


def bent(seed, by, nodes=NODES):
    return CORNER + np.random.default_rng(seed).uniform(-by, by, (*nodes, 2))


def frame_of(field, errors=IN_REGISTER, lamp=1):
    y, x = np.indices(SHAPE)
    shift = between_nodes(field, SHAPE, x, y)
    level = printed(x + shift[..., 0], y + shift[..., 1], errors, x / SHAPE[1] - 0.5)
    return np.round((level + LEVEL_PEDESTAL) * lamp - LEVEL_PEDESTAL).astype(np.uint8)


def start(frame, field=CORNER, nodes=NODES, **options):
    view = view_of(frame, (PERIOD, PERIOD), field, nodes=nodes, **options)
    return view, view.field.copy()


@in_every_layout
def test_search_then_measure_recover_a_bent_field(layout):
    field, registrar = bent(0, 1) + np.array([2.3, -2.1]), registrar_of()
    view, prior = start(layout(frame_of(field, lamp=0.9)), gain=1 / 0.9)
    search = registrar.search(view, prior, 1, 1000, SLACKS)
    assert search.met > 0.9 * search.tried > 150 and search.sharpness > 0.9
    assert np.abs(view.field - field).mean() < 0.15
    register = registrar.measure(view, prior, SLACKS)
    # Moving every screen is the same as moving the cloth, so the solver may split that between them.
    shared = register.errors.mean(0)
    assert np.abs(view.field - shared[:2] - field).mean() < 0.06
    np.testing.assert_allclose(register.errors - shared, 0, atol=0.06)
    assert register.tally[:, 0].min() > 40 and not register.tally[:, 1].any()


def test_longer_steps_reach_further():
    field = bent(1, 0) + np.array([SEARCH_REACH + 1, 0])
    view, prior = start(frame_of(field))
    registrar_of().search(view, prior, 2, 1000, SLACKS)
    assert np.abs(view.field - field).mean() < 0.5


@pytest.mark.parametrize("butted_first", [1, 2])
@pytest.mark.parametrize("screen", range(3))
@pytest.mark.parametrize("term", range(SCREEN_TERMS))
def test_each_error_of_each_screen_is_recovered(butted_first, screen, term):
    field, planted = bent(2, 0.5), IN_REGISTER.copy()
    planted[screen, term] = 0.4
    view, prior = start(frame_of(field, planted), field)
    errors = registrar_of(butted_first).measure(view, prior, SLACKS).errors.copy()
    errors[:, :3] -= errors[screen - 1, :3]
    np.testing.assert_allclose(errors, planted, atol=0.06)


@pytest.mark.parametrize("nodes", [(2, 2), (2, 3), (3, 3), (5, 3), (4, 4)])
def test_any_grid_of_nodes_takes_the_field_and_a_misfit_together(nodes):
    field, planted = bent(4, 0.3, nodes), IN_REGISTER.copy()
    planted[0, :2] = (0.3, -0.3)
    view, prior = start(frame_of(field, planted), nodes=nodes)
    errors = registrar_of(nodes=nodes).measure(view, prior, SLACKS).errors
    np.testing.assert_allclose(errors[0] - errors[1], planted[0], atol=0.06)
    assert np.abs(view.field - errors[1, :2] - field).mean() < 0.06


def test_a_blot_does_not_drag_the_field_and_is_tallied():
    field = bent(3, 0.5)
    frame = frame_of(field)
    frame[70:120, 80:130] = noise(0, 50, 50, 3)
    view, prior = start(frame, field)
    register = registrar_of().measure(view, prior, SLACKS)
    assert np.abs(view.field - field).max() < 0.2
    assert 0 < register.tally[:, 1].sum() < 0.2 * register.tally[:, 0].sum()


def test_information_grows_with_the_probes_in_view():
    frame, half, registrar = frame_of(bent(0, 0)), (np.arange(SHAPE[1]) < 115).astype(np.uint8), registrar_of()
    whole = registrar.measure(*start(frame), SLACKS).information.copy()
    masked = registrar.measure(*start(frame, watched=half), SLACKS).information
    assert (masked > 0).all() and (masked[:, 3] < 0.7 * whole[:, 3]).all()


def test_blur_lowers_the_sharpness():
    frame = frame_of(bent(0, 0))
    blurred = np.mean([np.roll(frame, rows, 0) for rows in range(-3, 4)], 0).astype(np.uint8)
    assert registrar_of().search(*start(blurred), 1, 1000, SLACKS).sharpness < 0.7


@pytest.mark.parametrize("frame", [noise(0, *SHAPE, 3), np.zeros((*SHAPE, 3), np.uint8), noise(0, 2, 2, 3)])
def test_other_cloth_meets_few_probes_and_leaves_a_finite_field(frame):
    (view, prior), registrar = start(frame), registrar_of()
    search = registrar.search(view, prior, 1, 1000, SLACKS)
    assert search.met <= 0.3 * search.tried
    assert np.isfinite(registrar.measure(view, prior, SLACKS).errors).all() and np.isfinite(view.field).all()


def test_wrong_shapes_are_refused():
    (view, prior), registrar, strangers = start(noise(0, *SHAPE, 3)), registrar_of(), np.zeros(2, PROBE)
    strangers["screens"] = [(3, -1), (-1, -1)]
    for call in (
        lambda: Registrar(np.eye(23), NODES, 3, np.ones(SCREEN_TERMS)),
        lambda: Registrar(np.ones((24, 24)), NODES, 3, np.ones(SCREEN_TERMS)),
        lambda: Registrar(np.eye(24), NODES, 3, np.ones(2)),
        lambda: registrar.use(np.zeros((2, 2), np.intc), np.zeros(1, PROBE), view.frame),
        lambda: registrar.use(np.zeros((1, 2), np.intc), strangers[:1], view.frame),
        lambda: registrar.use(np.zeros((1, 2), np.intc), strangers[1:], view.frame),
        lambda: registrar.measure(view, prior[1:], SLACKS),
        lambda: registrar.search(view_of(view.frame, (PERIOD, 63), nodes=NODES), prior, 1, 10, SLACKS),
    ):
        with pytest.raises(ValueError):
            call()
