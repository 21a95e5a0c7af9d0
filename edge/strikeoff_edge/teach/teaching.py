"""From separations and frames of good print to a taught job, with no colours given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from strikeoff_edge.colour import to_hex, to_srgb
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import JobFile
from strikeoff_edge.files.separations import Separations, load_separations
from strikeoff_edge.inspection.grain import Grain
from strikeoff_edge.inspection.levels import ENCODE, raised, weave_of
from strikeoff_edge.job import Classifier, Job, Norms
from strikeoff_edge.mount import Mount, check_frame
from strikeoff_edge.teach import checks
from strikeoff_edge.teach.alignment import Alignment, align
from strikeoff_edge.teach.classifier import area_priors, palette_for
from strikeoff_edge.teach.fit import LEAST_DENSITY, Evidence, Pastes, fit_flat, fit_pastes
from strikeoff_edge.teach.layout import Layout, lay_out
from strikeoff_edge.teach.norms import find_selvedges, learn_colours, learn_mount, learn_norms
from strikeoff_edge.teach.overprints import learn_overprints
from strikeoff_edge.teach.sites import choose_sites
from strikeoff_edge.teach.survey import Survey, survey
from strikeoff_edge.teach.without_cad.exemplar import Exemplar, find_exemplar
from strikeoff_kernels.appraise import MEASURES
from strikeoff_kernels.palette import nearest_table, palettize
from strikeoff_kernels.render import draw, mix

Drawn = TypeVar("Drawn")

ADVANCE_WITHIN = 0.15
FIRST_WEAVE = 0.04


def teach(job_file: JobFile, frames: Sequence[np.ndarray]) -> Job:
    """`frames` are consecutive, and should show a few revolutions."""
    if not len(frames):
        raise InputError("there are no frames to teach from")
    for frame in frames:
        check_frame(frame, frames[0].shape, "the first good frame is")
    checks.check_view(job_file, frames[0])
    if not job_file.screens:
        return _teach_without_cad(job_file, frames)
    separations = load_separations(job_file, job_file.mm_per_pixel)
    job_file.settings.check(len(separations.names))
    alignment = _align(job_file, separations, frames)
    assert alignment.densities is not None
    pastes = Pastes.from_densities(alignment.densities)

    def attempt(flipped: bool) -> tuple[Layout, Survey]:
        layout = lay_out(separations, alignment, frames[0].shape[:2], job_file.frame_advance_mm, flipped)
        draft = _draft(job_file, separations.names, layout, pastes, layout.mount, FIRST_WEAVE)
        return layout, survey(draft, frames, layout.offsets)

    layout, found = _right_way_up(attempt)
    job = found.reference.job
    for rounds in (5, 8):
        checks.check_survey(job_file, found, len(frames))
        mount = replace(learn_mount(found), printed=job.mount.printed or find_selvedges(found))
        if mount.printed != job.mount.printed:
            found = survey(replace(job, mount=mount), frames, found.offsets)
        evidence, weave = Evidence(found, layout.covers), weave_of(learn_colours(found, job.grain.palette)[0])
        for _ in range(2):
            mount = replace(mount, flat=fit_flat(evidence, pastes, mount.flat, mount.shape, weave))
            pastes = fit_pastes(evidence, pastes, weave, rounds)
        job = _draft(job_file, job.screen_names, layout, pastes, mount, weave)
        found = survey(job, frames, found.offsets)
    if len(overprints := learn_overprints(found)):
        job = _draft(job_file, job.screen_names, layout, pastes, mount, weave, overprints)
        found = survey(job, frames, found.offsets)
    return _finish(job_file, job, found, frames)


def _teach_without_cad(job_file: JobFile, frames: Sequence[np.ndarray]) -> Job:
    """The exemplar is the camera's own picture, so there are no pastes or light left to fit."""
    upright = find_exemplar(job_file, frames)
    job_file.settings.check(len(upright.names))

    def attempt(flipped: bool) -> tuple[Exemplar, Survey]:
        exemplar = upright.flipped() if flipped else upright
        draft = _draft(job_file, exemplar.names, exemplar.layout, exemplar.pastes, exemplar.layout.mount, FIRST_WEAVE)
        return exemplar, survey(exemplar.completed(draft), frames, exemplar.layout.offsets)

    exemplar, found = _right_way_up(attempt)
    job = found.reference.job
    job = _finish(job_file, job, found, frames)
    return replace(job, warnings=exemplar.warnings + job.warnings)


def _right_way_up(attempt: Callable[[bool], tuple[Drawn, Survey]]) -> tuple[Drawn, Survey]:
    """The web may run up the frame. Of the two ways, takes the one in which it advances most nearly as expected."""

    def oddness(tried: tuple[Drawn, Survey]) -> float:
        found = tried[1]
        return abs(found.advance / found.reference.job.mount.advance - 1) + 100 * (found.advance < 0)

    plain = attempt(False)
    return plain if oddness(plain) < ADVANCE_WITHIN else min(plain, attempt(True), key=oddness)


def _finish(job_file: JobFile, job: Job, found: Survey, frames: Sequence[np.ndarray]) -> Job:
    """Learns what sound cloth looks like against the draft."""
    checks.check_survey(job_file, found, len(frames))
    grain, sigmas, transitions = learn_colours(found, job.grain.palette)
    job = replace(job, grain=grain, mount=learn_mount(found), norms=replace(job.norms, sigmas=sigmas))
    found = survey(job, frames, found.offsets)
    classifier = Classifier(palettize(found.reference.taught, grain.table), transitions, area_priors(job.covers))
    job = replace(job, norms=learn_norms(found), classifier=classifier)
    return replace(job, warnings=checks.find_warnings(job, found, frames))


def _align(job_file: JobFile, separations: Separations, frames: Sequence[np.ndarray]) -> Alignment:
    """On the frame that shows most print, or failing that the next."""
    busy = sorted(
        frames,
        key=lambda frame: (
            -cv2.resize(np.ascontiguousarray(frame[::4, ::4]), (48, 48), interpolation=cv2.INTER_AREA).std((0, 1)).sum()
        ),
    )
    alignment = align(separations, busy[0], job_file.mm_per_pixel)
    if alignment.fit < checks.LEAST_FIT and len(busy) > 1:
        alignment = max(
            alignment, align(separations, busy[len(busy) // 2], job_file.mm_per_pixel), key=lambda each: each.fit
        )
    checks.check_alignment(job_file, separations, alignment)
    return alignment


def _draft(
    job_file: JobFile,
    names: Sequence[str],
    layout: Layout,
    pastes: Pastes,
    mount: Mount,
    weave: float,
    overprints: np.ndarray | None = None,
) -> Job:
    """A job that can register frames, with nothing yet learned beyond the print model."""
    covers, model, screens = pastes.landed(layout.covers, layout.pixel_mm[1]), pastes.model(LEAST_DENSITY), len(names)
    model = model if overprints is None else model._replace(overprints=overprints)
    image, no_leftover = np.empty((*covers.shape[1:], 3), np.uint8), np.zeros((256, 3), np.float32)
    draw(model, covers, ENCODE, nearest_table(np.zeros((1, 3), np.uint8)), no_leftover, image)
    palette = palette_for(image, model)
    grain = Grain(palette, nearest_table(palette), no_leftover, weave * raised(np.resize(palette, (256, 3))))
    # A screen that is not printing yet is measured where a grey paste would show.
    visible = model._replace(dyes=np.where((model.dyes == 1).all(1, keepdims=True), np.float32(0.7), model.dyes))
    if (visible.dyes != model.dyes).any():
        draw(visible, covers, ENCODE, grain.table, no_leftover, image)
    sites = choose_sites(covers, image, visible, weave, mount, layout.pixel_mm[1])
    return Job(
        name=job_file.name,
        circumference_mm=job_file.circumference_mm,
        screen_names=tuple(names),
        swatches=tuple(to_hex(colour) for colour in to_srgb(mix(model, np.eye(screens)))),
        from_cad=True,
        settings=job_file.settings,
        warnings=(),
        pixel_mm=layout.pixel_mm,
        design_origin_mm=layout.design_origin_mm,
        design_sign=layout.design_sign,
        design_mm=layout.design_mm,
        covers=covers,
        model=model,
        grain=grain,
        classifier=Classifier(
            np.zeros((1, 1), np.uint8), np.full((screens, 256), 1 / 256), np.full(screens, 1 / screens)
        ),
        mount=mount,
        sites=sites,
        norms=Norms(
            np.full(screens, 0.1),
            np.zeros((screens + 1, 3), np.float32),
            np.full(screens + 1, 0.5),
            np.zeros(screens + 1),
            np.ones((2, MEASURES)),
            (3.5, 3.5),
            0.01,
            0,
        ),
    )
