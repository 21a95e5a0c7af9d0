-- Columns that end in _s are seconds since 1970 in UTC. Distances are from the start of their run.

-- The plant

CREATE TABLE site (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL,
    zone TEXT NOT NULL,
    shifts TEXT NOT NULL -- JSON: [[name, "HH:MM"], ...] in order of start
) STRICT;

CREATE TABLE machines ( -- whatever has rollers: a range with its units, or a printer whose pages are scanned
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('range', 'printer')),
    name TEXT NOT NULL,
    priors TEXT, -- JSON: one weight for each station; null leaves the taught job's priors in force
    priors_set_s REAL,
    UNIQUE (kind, name)
) STRICT;

CREATE TABLE units (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    range_id INTEGER NOT NULL REFERENCES machines (id),
    retired INTEGER NOT NULL DEFAULT 0 -- taken down on purpose, so its silence is no alarm
) STRICT;

CREATE TABLE rollers (
    id INTEGER PRIMARY KEY,
    machine_id INTEGER NOT NULL REFERENCES machines (id),
    name TEXT NOT NULL,
    interval_mm REAL NOT NULL CHECK (interval_mm > 0),
    diameter_mm REAL, -- only if that is what was typed
    fitted_s REAL, -- null: since before the records began
    removed_s REAL
) STRICT;

CREATE TABLE layouts ( -- how far each station's cloth travels to the cameras
    range_id INTEGER PRIMARY KEY REFERENCES machines (id),
    stations INTEGER NOT NULL,
    pitch_mm REAL NOT NULL, -- from one station to the next
    camera_mm REAL NOT NULL -- from the last station
) STRICT;

-- What was printed

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE colourways (
    id INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL REFERENCES jobs (id),
    name TEXT NOT NULL,
    UNIQUE (job_id, name)
) STRICT;

CREATE TABLE designs ( -- one upload of separations; a job's latest is the one in use
    id INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL REFERENCES jobs (id),
    folder TEXT NOT NULL, -- under designs/ in the host's state folder
    plan TEXT NOT NULL, -- JSON: the keys of a job file, its screens, and the repeat's size
    time_s REAL NOT NULL,
    added_by TEXT NOT NULL
) STRICT;

CREATE TABLE standards ( -- a print that someone approved; never pruned
    id INTEGER PRIMARY KEY,
    design_id INTEGER NOT NULL REFERENCES designs (id),
    colourway_id INTEGER NOT NULL REFERENCES colourways (id),
    range_id INTEGER NOT NULL REFERENCES machines (id),
    folder TEXT NOT NULL, -- under standards/ in the host's state folder, until it is replaced
    shade TEXT NOT NULL, -- JSON: for each unit, the swatches that a repeat order is held to
    time_s REAL NOT NULL,
    approved_by TEXT NOT NULL
) STRICT;

CREATE TABLE taught_jobs ( -- what the host taught for one unit
    name TEXT PRIMARY KEY, -- made from the file's content
    unit TEXT NOT NULL,
    standard_id INTEGER REFERENCES standards (id), -- null: good only for set-up
    facts TEXT, -- JSON: swatches, warnings and the camera's view
    jpeg BLOB -- shows the fit
) STRICT;
CREATE INDEX taught_jobs_by_standard ON taught_jobs (standard_id);

CREATE TABLE runs ( -- one unit inspecting one job without a break
    id INTEGER PRIMARY KEY,
    unit_id INTEGER NOT NULL REFERENCES units (id),
    key TEXT NOT NULL, -- the unit's name for the run
    range_id INTEGER NOT NULL REFERENCES machines (id), -- where the unit was at the time
    job_id INTEGER NOT NULL REFERENCES jobs (id),
    colourway_id INTEGER REFERENCES colourways (id),
    taught TEXT, -- the name of its taught job, as in taught_jobs
    started_s REAL NOT NULL,
    seen_s REAL NOT NULL, -- its latest report of progress
    ended_s REAL,
    length_mm REAL NOT NULL DEFAULT 0,
    inspected_mm REAL NOT NULL DEFAULT 0,
    circumference_mm REAL,
    width_mm REAL,
    simulated INTEGER NOT NULL DEFAULT 0,
    UNIQUE (unit_id, key)
) STRICT;
CREATE INDEX runs_open ON runs (unit_id) WHERE ended_s IS NULL;
CREATE INDEX runs_by_time ON runs (seen_s, started_s, range_id, unit_id, job_id, length_mm, inspected_mm);
CREATE INDEX runs_by_job ON runs (job_id);

CREATE TABLE run_screens (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    screen INTEGER NOT NULL,
    station INTEGER, -- null for a colour that was taught without separations, until it is given one
    name TEXT,
    swatch TEXT,
    PRIMARY KEY (run_id, screen)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_settings ( -- the tolerances and masks in force from at_mm on
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    at_mm REAL NOT NULL,
    settings TEXT NOT NULL, -- JSON
    mount TEXT, -- JSON
    changed_by TEXT
) STRICT;
CREATE INDEX run_settings_by_run ON run_settings (run_id);

CREATE TABLE corrections ( -- the latest move of each screen that an operator reported
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    screen INTEGER NOT NULL,
    until_mm REAL NOT NULL, -- no advice is given before this
    PRIMARY KEY (run_id, screen)
) STRICT, WITHOUT ROWID;

CREATE TABLE progress ( -- a run's counters, as they last stood in each five minutes
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    time_s INTEGER NOT NULL, -- the start of the five minutes
    length_mm REAL NOT NULL,
    inspected_mm REAL NOT NULL,
    PRIMARY KEY (run_id, time_s)
) STRICT, WITHOUT ROWID;

CREATE TABLE rolls (
    id INTEGER PRIMARY KEY,
    range_id INTEGER NOT NULL REFERENCES machines (id),
    key TEXT, -- shared by the units that began this roll together
    number TEXT,
    order_number TEXT,
    customer TEXT,
    lot TEXT,
    words TEXT NOT NULL DEFAULT '', -- those four in lower case, for searching
    width_mm REAL, -- of the cloth; null: the width in view
    limit_points REAL, -- per 100 square yards; null: the usual 40
    started_s REAL NOT NULL,
    held INTEGER NOT NULL DEFAULT 0, -- keeps its pictures from retention
    UNIQUE (range_id, key)
) STRICT;
CREATE INDEX rolls_by_time ON rolls (range_id, started_s);

CREATE TABLE roll_parts ( -- the stretch of each run that went onto a roll
    id INTEGER PRIMARY KEY,
    roll_id INTEGER NOT NULL REFERENCES rolls (id) ON DELETE CASCADE,
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    start_mm REAL NOT NULL,
    end_mm REAL -- null: to the end of the run
) STRICT;
CREATE INDEX roll_parts_by_roll ON roll_parts (roll_id);
CREATE INDEX roll_parts_by_run ON roll_parts (run_id);

-- What was found

CREATE TABLE defects ( -- one row for each episode, in its latest state
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL, -- within the run
    unit_id INTEGER NOT NULL, -- these three repeat the run's, so that one index serves every filter
    range_id INTEGER NOT NULL,
    job_id INTEGER NOT NULL,
    time_s REAL NOT NULL, -- when it was raised
    updated_s REAL NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'cleared', 'closed', 'withdrawn')),
    kind TEXT NOT NULL,
    category TEXT,
    screen INTEGER CHECK (screen BETWEEN 1 AND 255),
    station INTEGER CHECK (station BETWEEN 1 AND 255),
    confidence REAL,
    start_mm REAL NOT NULL,
    end_mm REAL,
    x_mm REAL,
    remedy TEXT,
    detail TEXT NOT NULL, -- JSON: offset, colour difference, place, hypotheses and reasons
    duplicate_of INTEGER, -- the defect that stands for the same fault, seen by another unit of the range
    acknowledged_s REAL,
    acknowledged_by TEXT,
    verdict TEXT CHECK (verdict IN ('confirmed', 'corrected', 'dismissed')),
    verdict_kind TEXT,
    verdict_screen INTEGER CHECK (verdict_screen BETWEEN 1 AND 255),
    verdict_station INTEGER CHECK (verdict_station BETWEEN 1 AND 255),
    verdict_note TEXT,
    verdict_s REAL,
    verdict_by TEXT,
    -- The operator's word where there is one, else the machine's. Totals and filters use these.
    final_kind TEXT AS (coalesce(verdict_kind, kind)) STORED,
    final_screen INTEGER AS (iif(verdict_kind IS NULL, screen, verdict_screen)) STORED,
    final_station INTEGER AS (iif(verdict_kind IS NULL, station, verdict_station)) STORED,
    counted INTEGER AS (state != 'withdrawn' AND verdict IS NOT 'dismissed' AND duplicate_of IS NULL) STORED,
    -- A fault seen once spoils the metre it lies in; any other spoils all the cloth it spans.
    metres REAL AS (
        iif(
            final_kind IN ('resist', 'stain', 'hole', 'lint', 'seam'),
            1,
            max(1, (coalesce(end_mm, start_mm) - start_mm) / 1000)
        )
    ) STORED,
    UNIQUE (run_id, number)
) STRICT;
CREATE INDEX defects_by_time ON defects (time_s, id, range_id, unit_id, job_id, final_screen, final_station, final_kind);
CREATE INDEX defects_open ON defects (run_id) WHERE state = 'open';
CREATE INDEX defects_duplicates ON defects (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX defects_confirmed ON defects (range_id, verdict_station) WHERE verdict_station IS NOT NULL;

CREATE TABLE pictures (
    defect_id INTEGER PRIMARY KEY REFERENCES defects (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    jpeg BLOB NOT NULL -- good print on the left, the defect on the right
) STRICT;
CREATE INDEX pictures_by_time ON pictures (time_s);

CREATE VIEW held_defects AS
SELECT defects.id AS defect_id
FROM rolls
CROSS JOIN roll_parts ON roll_parts.roll_id = rolls.id
CROSS JOIN defects ON defects.run_id = roll_parts.run_id
WHERE rolls.held
    AND coalesce(defects.end_mm, defects.start_mm) >= roll_parts.start_mm
    AND (roll_parts.end_mm IS NULL OR defects.start_mm < roll_parts.end_mm);

CREATE TABLE uninspected (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    start_mm REAL NOT NULL,
    end_mm REAL NOT NULL,
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX uninspected_by_run ON uninspected (run_id);
CREATE INDEX uninspected_by_time ON uninspected (time_s);

CREATE TABLE notices ( -- warnings that are not defects, such as a dirty lens
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    cleared_s REAL,
    code TEXT NOT NULL,
    screen INTEGER,
    at_mm REAL,
    cleared_mm REAL,
    message TEXT
) STRICT;
CREATE INDEX notices_by_run ON notices (run_id, cleared_s);

CREATE TABLE band_findings ( -- an episode of bands on a range, or one scanned page
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines (id),
    run_id INTEGER REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER, -- within the run
    time_s REAL NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'cleared', 'closed')),
    source TEXT NOT NULL CHECK (source IN ('page', 'screens', 'roller')),
    label TEXT,
    interval_mm REAL,
    uncertainty_mm REAL,
    strength REAL, -- delta E
    start_mm REAL,
    end_mm REAL,
    roller_id INTEGER REFERENCES rollers (id) ON DELETE SET NULL, -- the best match among those fitted then
    simulated INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run_id, number)
) STRICT;
CREATE INDEX band_findings_by_machine ON band_findings (machine_id, time_s);
CREATE INDEX band_findings_open ON band_findings (run_id) WHERE state = 'open';

CREATE TABLE band_details (
    finding_id INTEGER PRIMARY KEY REFERENCES band_findings (id) ON DELETE CASCADE,
    detail TEXT NOT NULL, -- JSON: the bands and the profile
    jpeg BLOB -- a small copy of the page
) STRICT;

-- A packed copy of the counted defects for quick totals, 2,048 ids to a block. The triggers drop a block when one
-- of its defects changes, and readers fall back on the defects themselves, so it can never be out of date.
CREATE TABLE ledger (
    block INTEGER PRIMARY KEY,
    first_s REAL,
    last_s REAL,
    kinds TEXT NOT NULL,
    records BLOB NOT NULL
) STRICT;
CREATE TRIGGER ledger_insert AFTER INSERT ON defects BEGIN DELETE FROM ledger WHERE block = new.id >> 11; END;
CREATE TRIGGER ledger_update AFTER UPDATE ON defects BEGIN DELETE FROM ledger WHERE block = old.id >> 11; END;
CREATE TRIGGER ledger_delete AFTER DELETE ON defects BEGIN DELETE FROM ledger WHERE block = old.id >> 11; END;

-- What people did

CREATE TABLE work_log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine_id INTEGER NOT NULL REFERENCES machines (id),
    time_s REAL NOT NULL,
    station INTEGER,
    note TEXT NOT NULL,
    logged_by TEXT NOT NULL,
    simulated INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE users (
    name TEXT PRIMARY KEY, -- in lower case
    role TEXT NOT NULL CHECK (role IN ('viewer', 'operator', 'engineer')),
    password_hash TEXT NOT NULL
) STRICT;

CREATE TABLE audit ( -- every change made by a person
    id INTEGER PRIMARY KEY,
    time_s REAL NOT NULL,
    person TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL -- JSON
) STRICT;

-- The link

CREATE TABLE link_marks ( -- the last event stored from each outbox; never pruned
    unit TEXT NOT NULL,
    epoch TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    PRIMARY KEY (unit, epoch)
) WITHOUT ROWID;

CREATE TABLE link_incidents ( -- records that were lost, shed or refused, and other trouble on the way to the database
    id INTEGER PRIMARY KEY,
    time_s REAL NOT NULL,
    unit TEXT,
    kind TEXT NOT NULL,
    message TEXT NOT NULL,
    payload BLOB -- the event, if it was quarantined
);
CREATE INDEX link_incidents_by_time ON link_incidents (time_s);
