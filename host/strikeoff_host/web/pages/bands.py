"""Bands: each machine's findings, one finding, uploading a scanned page, and a before and after."""

import math
import re
import time

from flask import Blueprint, Response, render_template, request, url_for
from werkzeug import Response as Answer

from strikeoff_edge.bands.machine import describe_match
from strikeoff_edge.errors import InputError
from strikeoff_host.queries import bands, plant
from strikeoff_host.queries.filters import Row
from strikeoff_host.queries.site import DAY_S
from strikeoff_host.state import StateFolder
from strikeoff_host.store.shapes import typed_name
from strikeoff_host.web.context import database, done, form_number, form_text, or_404, scope, write
from strikeoff_host.web.guards import takes_upload

TREND_WEEKS = 12
_FINDINGS = 10

blueprint = Blueprint("bands", __name__, url_prefix="/bands")


@blueprint.get("")
def machines() -> str:
    found = plant.machines(scope())
    for each in found:
        latest = bands.findings(scope().narrowed(range=each["id"]), 1)
        each["latest"] = _diagnosed(latest[0]["id"]) if latest else None
    return render_template("bands/machines.html", machines=found)


@blueprint.get("/machines/<int:machine_id>")
def machine(machine_id: int) -> str:
    shown = or_404(plant.one_machine(scope(), machine_id))
    own = scope().narrowed(range=machine_id)
    now_s = time.time()
    weeks = list(own.site.days_between(now_s - (TREND_WEEKS - 1) * 7 * DAY_S, now_s, 7))
    strengths: dict[int, dict[str, float]] = {}
    for row in bands.roller_strength(own.between(weeks[0].start_s, weeks[-1].end_s)):
        strengths.setdefault(row["roller_id"], {})[row["week"]] = row["strength"]
    findings = bands.findings(own.between(0, request.args.get("before", math.inf, type=float)), _FINDINGS + 1)[::-1]
    return render_template(
        "bands/machine.html",
        machine=shown,
        rollers=bands.rollers(own, machine_id),
        findings=findings[:_FINDINGS],
        more=len(findings) > _FINDINGS,
        weeks=weeks,
        strengths=strengths,
    )


@blueprint.get("/<int:finding_id>")
def show(finding_id: int) -> str:
    finding = _diagnosed(finding_id)
    earlier = bands.findings(scope().narrowed(range=finding["machine_id"]).between(0, finding["time_s"]), 20)
    return render_template("bands/finding.html", finding=finding, earlier=earlier[::-1])


@blueprint.get("/compare")
def compare() -> str:
    pair = [_diagnosed(request.args.get(side, 0, type=int)) for side in ("before", "after")]
    before, after = sorted(pair, key=lambda finding: finding["time_s"])
    fitted = [
        roller
        for roller in bands.rollers(scope(), after["machine_id"])
        if before["time_s"] < (roller["fitted_s"] or 0) <= after["time_s"]
    ]
    return render_template("bands/compare.html", before=before, after=after, fitted=fitted)


def _diagnosed(finding_id: int) -> Row:
    finding = or_404(bands.one_finding(scope(), finding_id))
    rollers = bands.rollers(scope(), finding["machine_id"])
    suspects = bands.suspects(finding, rollers)
    fitted = bands.fitted_at(rollers, finding["time_s"])
    reach = max([1, *map(abs, (finding["profile"] or {}).get("delta_e", []))])
    return finding | {"reach": reach, "rollers": fitted, "suspects": suspects, "match": describe_match(suspects)}


@blueprint.get("/<int:finding_id>/page.jpg")
def picture(finding_id: int) -> Response:
    return Response(or_404(bands.page_picture(scope(), finding_id)), mimetype="image/jpeg")


@blueprint.post("/pages")
@takes_upload
def upload() -> Answer:
    from strikeoff_host.web.scans import diagnose

    printer = typed_name(form_text("printer"), "the printer a name")
    scan = request.files.get("page")
    if not scan or not scan.filename:
        raise InputError("Choose a scanned page")
    name = re.split(r"[/\\]", scan.filename)[-1]
    direction = "across" if form_text("direction") == "across" else "down"
    folder = StateFolder(database()).subfolder("uploads")
    pages = diagnose(scan, name, folder, form_number("dpi", "dpi"), direction)
    label = form_text("label") or name[-200:]
    for number, (result, jpeg) in enumerate(pages, 1):
        own_label = f"{label}, page {number}" if len(pages) > 1 else label
        finding_id = write("file_page", printer=printer, label=own_label, result=result, jpeg=jpeg)
    if len(pages) == 1:
        return done(f"Filed under {printer}", url_for(".show", finding_id=finding_id))
    machine_id = or_404(bands.one_finding(scope(), finding_id))["machine_id"]
    return done(f"Filed {len(pages)} pages", url_for(".machine", machine_id=machine_id))


@blueprint.post("/<int:finding_id>/remove")
def remove(finding_id: int) -> Answer:
    finding = or_404(bands.one_finding(scope(), finding_id))
    write("remove_page", finding_id=finding_id)
    return done("Page removed", url_for(".machine", machine_id=finding["machine_id"]))
