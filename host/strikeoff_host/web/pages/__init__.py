"""One blueprint for each area of the dashboard."""

from strikeoff_host.web.pages import (
    api,
    bands,
    changeovers,
    defects,
    handover,
    health,
    jobs,
    live,
    maintenance,
    mount,
    rollers,
    rolls,
    running,
    settings,
)

_WORKING_DAY = (live, jobs, changeovers, running, mount, rolls)
_RECORDS = (defects, bands, rollers, maintenance, handover)
BLUEPRINTS = [area.blueprint for area in (*_WORKING_DAY, *_RECORDS, settings, api, health)]
