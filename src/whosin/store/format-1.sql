-- Library format 1. Each later format is a file of changes to the one before.

-- A network, known by the checksum of its file.
CREATE TABLE network (
    id INTEGER PRIMARY KEY,
    checksum TEXT NOT NULL UNIQUE
) STRICT;

-- One photo or video, however many files hold it and whatever tags they carry.
CREATE TABLE asset (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    picture BLOB NOT NULL UNIQUE,  -- hash of a photo's upright pixels, or of a video's packets
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    taken TEXT,  -- ISO 8601, in the camera's own time zone
    detector INTEGER NOT NULL REFERENCES network
) STRICT;

-- The timing of an asset that is a video.
CREATE TABLE reel (
    asset INTEGER PRIMARY KEY REFERENCES asset,
    start_time REAL NOT NULL,
    end_time REAL NOT NULL,
    rate TEXT NOT NULL,  -- frames a second, as a fraction
    timecode TEXT  -- of the first frame
) STRICT;

-- A file: the asset that it last held, and why it failed, wholly or in part, if it did.
CREATE TABLE location (
    path BLOB PRIMARY KEY,  -- the system's bytes, as not every path is text
    size INTEGER,
    modified INTEGER,  -- nanoseconds
    digest BLOB,  -- SHA-256 of the file; NULL if it could not be read
    asset INTEGER REFERENCES asset,
    failure TEXT,
    state TEXT NOT NULL DEFAULT 'present' CHECK (state IN ('present', 'offline', 'gone')),
    CHECK (asset NOT NULL OR failure NOT NULL)
) STRICT, WITHOUT ROWID;
CREATE INDEX location_by_asset ON location (asset);
CREATE INDEX location_by_digest ON location (digest);

-- One person in one photo, or in one track of a video.
CREATE TABLE sighting (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    asset INTEGER NOT NULL REFERENCES asset,
    start_time REAL,  -- seconds; NULL in a photo
    end_time REAL,
    made_by INTEGER REFERENCES decision ON DELETE SET NULL,  -- for a tag, or a split's second part
    continues INTEGER REFERENCES sighting ON DELETE SET NULL  -- that split's first part
) STRICT;
CREATE INDEX sighting_by_asset ON sighting (asset);
CREATE INDEX sighting_by_decision ON sighting (made_by) WHERE made_by NOT NULL;
CREATE INDEX sighting_by_first_part ON sighting (continues) WHERE continues NOT NULL;

-- How a sighting moves through a video.
CREATE TABLE trail (
    sighting INTEGER PRIMARY KEY REFERENCES sighting ON DELETE CASCADE,
    boxes BLOB NOT NULL  -- rows of time, x1, y1, x2, y2, score; little-endian float64
) STRICT;

-- Where a part of a sighting is, in pixels of the upright, full-size picture.
CREATE TABLE region (
    id INTEGER PRIMARY KEY,
    sighting INTEGER NOT NULL REFERENCES sighting ON DELETE CASCADE,
    kind TEXT NOT NULL,  -- 'face', or 'box' for a place that is no example of a face
    time REAL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,
    landmarks BLOB,  -- 5 x 2 little-endian float32
    cut_off INTEGER NOT NULL
) STRICT;
CREATE INDEX region_by_sighting ON region (sighting);

-- The aligned face with a margin, so that another network can embed it without the original.
CREATE TABLE crop (
    region INTEGER PRIMARY KEY REFERENCES region ON DELETE CASCADE,
    jpeg BLOB NOT NULL
) STRICT;

CREATE TABLE feature (
    region INTEGER NOT NULL REFERENCES region ON DELETE CASCADE,
    network INTEGER NOT NULL REFERENCES network,
    vector BLOB NOT NULL,  -- little-endian float16
    quality REAL NOT NULL,
    PRIMARY KEY (region, network)
) STRICT;
CREATE INDEX feature_by_network ON feature (network);

-- An id is never reused; a merge leaves a redirect.
CREATE TABLE person (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT,
    merged_into INTEGER REFERENCES person,
    hidden INTEGER NOT NULL DEFAULT 0,
    born TEXT,  -- ISO 8601 date
    unsettled INTEGER NOT NULL DEFAULT 0,  -- whether grouping should look around them again
    -- Derived, so that a page of people needs no pass over all faces; out of date while `stale`.
    stale INTEGER NOT NULL DEFAULT 0,
    sightings INTEGER NOT NULL DEFAULT 0,
    passing INTEGER NOT NULL DEFAULT 0,
    cover INTEGER
) STRICT;
CREATE INDEX person_by_redirect ON person (merged_into) WHERE merged_into NOT NULL;
CREATE INDEX person_by_name ON person (name) WHERE name NOT NULL;
CREATE INDEX person_unsettled ON person (id) WHERE unsettled;
CREATE INDEX person_stale ON person (id) WHERE stale;
CREATE INDEX person_by_rank ON person (hidden, passing, sightings DESC) WHERE sightings > 0;

CREATE TABLE assignment (
    sighting INTEGER PRIMARY KEY REFERENCES sighting ON DELETE CASCADE,
    person INTEGER NOT NULL REFERENCES person,
    evidence TEXT NOT NULL,
    accepted INTEGER NOT NULL  -- whether a decision covers it; if not, it is a suggestion
) STRICT;
CREATE INDEX assignment_by_person ON assignment (person);

-- One thing that the user did.
CREATE TABLE decision (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    kind TEXT NOT NULL,
    undoable INTEGER NOT NULL DEFAULT 1
) STRICT;

-- What a decision was about: a place in a picture, which outlives any detection.
CREATE TABLE citation (
    decision INTEGER NOT NULL REFERENCES decision ON DELETE CASCADE,
    person INTEGER REFERENCES person,
    name TEXT,
    asset INTEGER NOT NULL REFERENCES asset,
    time REAL,
    x1 REAL, y1 REAL, x2 REAL, y2 REAL
) STRICT;
CREATE INDEX citation_by_asset ON citation (asset);
CREATE INDEX citation_by_decision ON citation (decision);

-- The sighting is not this person or, with no person, is no face.
CREATE TABLE refusal (
    sighting INTEGER NOT NULL REFERENCES sighting ON DELETE CASCADE,
    person INTEGER REFERENCES person,
    decision INTEGER NOT NULL REFERENCES decision ON DELETE CASCADE
) STRICT;
CREATE INDEX refusal_by_sighting ON refusal (sighting);
CREATE INDEX refusal_by_person ON refusal (person);
CREATE INDEX refusal_by_decision ON refusal (decision);

-- Where something was forgotten, so that a scan does not bring it back.
CREATE TABLE erasure (
    asset INTEGER NOT NULL REFERENCES asset,
    boxes BLOB,  -- as in `trail`; NULL for the whole asset
    end_time REAL
) STRICT;
CREATE INDEX erasure_by_asset ON erasure (asset);

-- One row.
CREATE TABLE clock (
    ticks INTEGER NOT NULL,  -- rises whenever people change
    deciding INTEGER  -- the decision that the open transaction makes
) STRICT;
INSERT INTO clock VALUES (0, NULL);

-- Rows as they were before a decision, for `undo`. The triggers below keep them.
CREATE TABLE former_assignment (
    decision INTEGER NOT NULL REFERENCES decision ON DELETE CASCADE,
    sighting INTEGER NOT NULL REFERENCES sighting ON DELETE CASCADE,
    person INTEGER,  -- NULL if it had none
    evidence TEXT,
    accepted INTEGER
) STRICT;
CREATE INDEX former_assignment_by_decision ON former_assignment (decision);
CREATE INDEX former_assignment_by_sighting ON former_assignment (sighting);
CREATE TABLE former_person (
    decision INTEGER NOT NULL REFERENCES decision ON DELETE CASCADE,
    person INTEGER NOT NULL,
    name TEXT,
    merged_into INTEGER,
    hidden INTEGER NOT NULL,
    born TEXT
) STRICT;
CREATE INDEX former_person_by_decision ON former_person (decision);

CREATE TRIGGER person_changed AFTER UPDATE OF name, merged_into, hidden, born ON person BEGIN
    INSERT INTO former_person SELECT deciding, old.id, old.name, old.merged_into, old.hidden,
        old.born FROM clock WHERE deciding;
    UPDATE person SET stale = 1 WHERE id = old.id;
END;
CREATE TRIGGER assignment_added AFTER INSERT ON assignment BEGIN
    INSERT INTO former_assignment SELECT deciding, new.sighting, NULL, NULL, NULL
        FROM clock WHERE deciding;
    UPDATE person SET stale = 1 WHERE id = new.person AND NOT stale;
END;
CREATE TRIGGER assignment_changed AFTER UPDATE ON assignment BEGIN
    INSERT INTO former_assignment SELECT deciding, old.sighting, old.person, old.evidence,
        old.accepted FROM clock WHERE deciding;
    UPDATE person SET stale = 1 WHERE id IN (old.person, new.person) AND NOT stale;
END;
CREATE TRIGGER assignment_removed AFTER DELETE ON assignment BEGIN
    INSERT INTO former_assignment SELECT deciding, old.sighting, old.person, old.evidence,
        old.accepted FROM clock WHERE deciding;
    UPDATE person SET stale = 1 WHERE id = old.person AND NOT stale;
END;
CREATE TRIGGER location_added AFTER INSERT ON location BEGIN
    UPDATE person SET stale = 1 WHERE id IN (SELECT person FROM sighting
        JOIN assignment ON sighting = sighting.id WHERE asset = new.asset);
END;
CREATE TRIGGER location_changed AFTER UPDATE OF asset, state ON location BEGIN
    UPDATE person SET stale = 1 WHERE id IN (SELECT person FROM sighting
        JOIN assignment ON sighting = sighting.id WHERE asset IN (old.asset, new.asset));
END;
