"""What a scanned page, or a set of them, says about the printer."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

from strikeoff_edge.bands.estimate import Estimate
from strikeoff_edge.bands.findings import Report, build_report
from strikeoff_edge.bands.machine import Roller
from strikeoff_edge.bands.page import Band, Page
from strikeoff_edge.bands.periodic import find_periodic
from strikeoff_edge.bands.profile import REGIONS, count_streaks
from strikeoff_edge.bands.thumbnail import shrink_profile

_ONE_SIDED = 3  # times stronger on one side than on the other


@dataclass(frozen=True)
class Analysis:
    page: Page
    report: Report


def summarise(analyses: Sequence[Analysis]) -> Analysis:
    """The pages of one file as one result."""
    if len(analyses) == 1:
        return analyses[0]
    reports = [{"page": number, **analysis.report} for number, analysis in enumerate(analyses, 1)]
    best = max(reports, key=lambda report: (report["statistics"]["periodic"]["count"], len(report["bands"])))
    return Analysis(analyses[best["page"] - 1].page, {**best, "pages": reports})


def judge_files(files: Sequence[Sequence[Page]], method: str, rollers: Sequence[Roller]) -> list[list[Analysis]]:
    """`judge_pages` over the pages of several files, with the results sorted back into them."""
    analyses = iter(judge_pages([page for pages in files for page in pages], method, rollers))
    return [[next(analyses) for _ in pages] for pages in files]


def judge_pages(pages: Sequence[Page], method: str = "auto", rollers: Sequence[Roller] = ()) -> list[Analysis]:
    """A result for each of one printer's pages. With `auto`, those of one colour pool their evidence."""
    pools: dict[str | int, list[int]] = {}
    for number, page in enumerate(pages):
        pools.setdefault(page.colour if method == "auto" else number, []).append(number)
    reports = {}
    for numbers in pools.values():
        pool = [pages[number] for number in numbers]
        estimates = find_periodic(pool, method)
        for place, number in enumerate(numbers):
            reports[number] = _page_report(pool, place, estimates, rollers, method)
    _compare_colours(list(reports.values()))
    return [Analysis(page, reports[number]) for number, page in enumerate(pages)]


def _page_report(
    pool: list[Page], place: int, estimates: list[Estimate], rollers: Sequence[Roller], method: str
) -> Report:
    page = pool[place]
    report = build_report([describe_band(band) for band in page.bands], estimates, place, rollers, method)
    for repeat, estimate in zip(report["repeats"], estimates, strict=True):
        members = [(own, own.bands[n]) for own, numbers in zip(pool, estimate.members, strict=True) for n in numbers]
        polarities = {_polarity(band) for _, band in members}
        repeat.update(polarity=polarities.pop() if len(polarities) == 1 else "both", side=_side(members))
        if repeat["side"]:
            report["message"] += (
                f" The {repeat['interval_mm']:g} mm bands keep to the {repeat['side']}: check the bearing on that side."
            )
    if not estimates and count_streaks(page.sheet) >= 3:
        report["message"] += " Lines run the other way: if they are the bands, change the direction."
    real = [band for band in report["bands"] if not band["synthetic"]]
    centre = page.profiles["centre"]
    return {
        **report,
        "colour": page.colour,
        "statistics": {
            "periodic": _statistics([band for band in real if band["periodic"]]),
            "aperiodic": _statistics([band for band in real if not band["periodic"]]),
        },
        "faint_bands": len(page.faint),
        "skew_deg": round(page.sheet.skew_deg, 2),
        "length_mm": round(len(page.sheet.light) * page.sheet.line_mm, 1),
        "profile": shrink_profile(centre.start_mm, centre.step_mm, centre.delta_e),
    }


def _polarity(band: Band) -> str:
    return "light" if band.strongest.light else "dark"


def describe_band(band: Band) -> Report:
    peak = band.strongest
    return {
        "position_mm": round(band.position_mm, 2),
        **{name: round(getattr(peak, name), 2) for name in ("delta_e", "width_mm", "area", "sharpness_mm")},
        "polarity": _polarity(band),
        "regions": list(band.peaks),
        "visibility": round(band.visibility, 2),
    }


def _side(members: list[tuple[Page, Band]]) -> str | None:
    """The side that these bands keep to, if they fade across the page from there."""
    left, centre, right = (fmean(_strength(page, band, region) for page, band in members) for region in REGIONS)
    if max(left, right) < max(_ONE_SIDED * min(left, right), 1.3 * centre):
        return None
    return "left" if left > right else "right"


def _strength(page: Page, band: Band, region: str) -> float:
    profile = page.profiles[region]
    return abs(float(profile.delta_e[round((band.position_mm - profile.start_mm) / profile.step_mm)]))


def _statistics(bands: list[Report]) -> Report:
    summary: Report = {"count": len(bands), "light": sum(band["polarity"] == "light" for band in bands)}
    for name in ("delta_e", "width_mm", "area", "sharpness_mm"):
        values = [band[name] for band in bands]
        for prefix, measure in (("mean", fmean), ("max", max), ("sd", pstdev)):
            summary[f"{prefix}_{name}"] = round(measure(values), 2) if values else None
    return summary


def _compare_colours(reports: list[Report]) -> None:
    """Four drums share one interval, so the colours that show it tell a cartridge from a part common to all."""
    tried = {report["colour"] for report in reports}
    for report in reports:
        for repeat in report["repeats"]:
            repeat["colours"] = sorted(
                {
                    other["colour"]
                    for other in reports
                    if any(abs(own["interval_mm"] / repeat["interval_mm"] - 1) < 0.015 for own in other["repeats"])
                }
            )
            interval, colours = f"{repeat['interval_mm']:g} mm", repeat["colours"]
            if len(colours) > 1:
                report["message"] += f" {interval} shows in {' and '.join(colours)}: look at a part that they share."
            elif len(tried) > 1:
                report["message"] += f" {interval} shows in {colours[0]} only: look at that colour's own parts."
