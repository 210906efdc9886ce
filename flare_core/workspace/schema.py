"""The tables of a project's store and of the job queue. Any change here needs a new `FORMAT_VERSION`."""

PROJECT_SCHEMA = """
CREATE TABLE project (
    revision BLOB DEFAULT (randomblob(16)),  -- renewed by every change to sites, labels or choices
    my_site INTEGER REFERENCES sites ON DELETE SET NULL,
    classes TEXT,  -- JSON; NULL while the default is on offer
    positive TEXT,
    classes_chosen INTEGER NOT NULL DEFAULT 0,
    meanings_confirmed INTEGER NOT NULL DEFAULT 0
);
INSERT INTO project DEFAULT VALUES;

CREATE TABLE sites (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL,
    added_at TEXT NOT NULL,
    meaning TEXT NOT NULL,
    notes TEXT NOT NULL,  -- JSON
    unnamed INTEGER NOT NULL,
    digest TEXT NOT NULL UNIQUE  -- SHA-256 of the site's row in `matrices`
);
CREATE TABLE matrices (
    site INTEGER PRIMARY KEY REFERENCES sites ON DELETE CASCADE,
    headings TEXT NOT NULL,  -- JSON
    features BLOB NOT NULL  -- .npy
);
CREATE TABLE cases (
    site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
    position INTEGER NOT NULL,
    case_id TEXT NOT NULL,
    imported TEXT,
    hidden INTEGER NOT NULL DEFAULT 0,
    reading TEXT,  -- the commonest label in `readings`
    overruled INTEGER NOT NULL DEFAULT 0,  -- the reading counts instead of the imported label, even if it is NULL
    lot INTEGER NOT NULL DEFAULT (random()),  -- the order of the spot check
    drawn_among INTEGER,  -- how many cases the site had when the spot check reached this one
    spot_check INTEGER NOT NULL DEFAULT 0,  -- it had no label then, and is never learnt from
    queued INTEGER,  -- its place in the queue for labelling
    wrong_masks INTEGER NOT NULL DEFAULT 0,
    label TEXT AS (CASE WHEN overruled THEN reading WHEN NOT hidden THEN imported END),
    hidden_label TEXT AS (CASE WHEN hidden AND NOT overruled THEN imported END),
    PRIMARY KEY (site, position),
    UNIQUE (site, case_id)
) WITHOUT ROWID;
CREATE INDEX cases_by_label ON cases (site, label, hidden_label);
CREATE TABLE deleted_cases (
    site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
    digest TEXT NOT NULL,  -- SHA-256 of the id, which keeps the case out when the site's files are read again
    PRIMARY KEY (site, digest)
) WITHOUT ROWID;

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
    case_id TEXT NOT NULL,
    time TEXT NOT NULL,
    who TEXT NOT NULL COLLATE NOCASE,
    old TEXT,
    new TEXT,
    origin TEXT NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    skipped INTEGER NOT NULL DEFAULT 0,
    undoes INTEGER UNIQUE,  -- the id of an earlier entry
    with_site INTEGER NOT NULL DEFAULT 0  -- the label came in the site's own table
);
CREATE INDEX history_by_case ON history (site, origin, case_id);
CREATE INDEX history_by_reader ON history (origin, who);
CREATE VIEW answers AS SELECT * FROM history AS entry
    WHERE origin = 'reader' AND undoes IS NULL AND NOT EXISTS (SELECT 1 FROM history WHERE undoes = entry.id);
CREATE VIEW readings AS SELECT max(id) AS id, site, case_id, who, new AS label, time, note FROM answers
    WHERE NOT skipped GROUP BY site, case_id, who HAVING label IS NOT NULL;
CREATE TRIGGER history_is_append_only BEFORE UPDATE ON history
BEGIN SELECT RAISE(ABORT, 'The label history cannot be rewritten.'); END;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    settings TEXT NOT NULL,  -- JSON
    seed TEXT NOT NULL,  -- decimal, since a seed may exceed 63 bits
    fingerprint TEXT NOT NULL,
    version TEXT NOT NULL,
    refresh INTEGER NOT NULL  -- a label caused it, and it is kept only while it is among the newest
);
CREATE TABLE run_sites (
    site INTEGER NOT NULL REFERENCES sites,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    PRIMARY KEY (site, run)
);
CREATE TABLE artefacts (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (run, name)
);
"""

QUEUE_SCHEMA = """
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    lane TEXT NOT NULL,
    arguments TEXT NOT NULL,  -- JSON, keys sorted
    submitted_at TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    fraction REAL NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT '',
    heartbeat TEXT,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    error TEXT
);
CREATE TABLE losses (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    steps TEXT NOT NULL  -- JSON: a list of {name: value}
);
CREATE INDEX losses_by_job ON losses (job);
"""
