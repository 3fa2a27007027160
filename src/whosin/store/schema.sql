-- Library format 1.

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
    end_time REAL
) STRICT;
CREATE INDEX sighting_by_asset ON sighting (asset);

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
    merged_into INTEGER REFERENCES person
) STRICT;
CREATE INDEX person_by_redirect ON person (merged_into) WHERE merged_into IS NOT NULL;

-- Derived: it follows from the features and the decisions.
CREATE TABLE assignment (
    sighting INTEGER PRIMARY KEY REFERENCES sighting ON DELETE CASCADE,
    person INTEGER NOT NULL REFERENCES person,
    evidence TEXT NOT NULL,
    accepted INTEGER NOT NULL  -- whether a decision covers it
) STRICT;
CREATE INDEX assignment_by_person ON assignment (person);

-- What the user said, in order. 'name', 'merge', 'is' and 'tag' each say that what they cite is
-- one person, who is called `name`. 'split' cuts a track where its second part is first cited.
CREATE TABLE decision (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    kind TEXT NOT NULL,
    name TEXT
) STRICT;

-- A place in a picture and never a computed id, so that it outlives any detection.
CREATE TABLE citation (
    decision INTEGER NOT NULL REFERENCES decision,
    asset INTEGER NOT NULL REFERENCES asset,
    time REAL,
    x1 REAL, y1 REAL, x2 REAL, y2 REAL
) STRICT;
CREATE INDEX citation_by_asset ON citation (asset);
CREATE INDEX citation_by_decision ON citation (decision);
