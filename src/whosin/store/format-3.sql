-- From library format 2 to 3.

CREATE TABLE setting (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- All the rest is derived, and keeps the cost of a change to the size of that change.

CREATE INDEX location_by_size ON location (size);
CREATE INDEX body_search_by_judge ON body_search (judged_by);
CREATE INDEX assignment_open ON assignment (person) WHERE NOT accepted;
CREATE INDEX person_born ON person (born) WHERE born NOT NULL;

-- A merge by the user moves no assignment: whoever reads one follows the redirect.
ALTER TABLE person ADD COLUMN root INTEGER AS (coalesce(merged_into, id));
CREATE INDEX person_by_root ON person (root);
CREATE VIEW holding AS SELECT sighting, root AS person, evidence, accepted
    FROM assignment JOIN person ON id = assignment.person;
-- Whether their photos are yet to be judged again for it.
ALTER TABLE person ADD COLUMN redirected INTEGER NOT NULL DEFAULT 0;
CREATE INDEX person_redirected ON person (id) WHERE redirected;

-- The first rises when their faces change; the second is the one that their template is of.
ALTER TABLE person ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE person ADD COLUMN pooled INTEGER NOT NULL DEFAULT 0;
CREATE INDEX person_outdated ON person (id) WHERE revision != pooled;

-- One row: what templates and sketches were computed with, and the sum of the sketches' checksums.
CREATE TABLE derivation (
    recipe TEXT,
    checksum INTEGER NOT NULL
) STRICT;
INSERT INTO derivation VALUES (NULL, 0);

-- A person's faces, summed.
CREATE TABLE template (
    person INTEGER PRIMARY KEY REFERENCES person,
    usable INTEGER NOT NULL,  -- whether any of the faces is
    clear_in_view INTEGER NOT NULL,  -- whether a file that has not gone has a clear one
    usable_in_view INTEGER NOT NULL,  -- how many
    pools BLOB NOT NULL  -- records of `identity.pools`
) STRICT;
CREATE INDEX template_counts ON template (clear_in_view, usable_in_view, usable);

-- The search index: blocks of `identity.sketches`, of which a later one overrides an earlier.
CREATE TABLE sketch (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('people', 'faces')),
    size INTEGER NOT NULL,
    checksum INTEGER NOT NULL,  -- CRC-32
    block BLOB NOT NULL
) STRICT;

-- Sightings whose face is new or has changed, or has lost its person.
CREATE TABLE waiting (sighting INTEGER PRIMARY KEY) STRICT;

-- Each person's sightings side by side, so that a correction reads thousands in a few pages.
CREATE TABLE lineup (
    person INTEGER NOT NULL,  -- as in `assignment`
    sighting INTEGER NOT NULL,
    in_view INTEGER NOT NULL,
    quality REAL,  -- of its best face
    network INTEGER,
    vector BLOB,  -- NULL for a track, and where the row would overflow its page
    PRIMARY KEY (person, sighting)
) STRICT, WITHOUT ROWID;
CREATE INDEX lineup_in_view ON lineup (person, in_view, quality);

CREATE TRIGGER lineup_added AFTER INSERT ON lineup BEGIN
    UPDATE person SET stale = 1, revision = revision + (new.quality NOT NULL)
        WHERE id = (SELECT root FROM person WHERE id = new.person);
END;
CREATE TRIGGER lineup_removed AFTER DELETE ON lineup BEGIN
    UPDATE person SET stale = 1, revision = revision + (old.quality NOT NULL)
        WHERE id = (SELECT root FROM person WHERE id = old.person);
END;

-- A procedure: inserting a sighting here writes its row of `lineup` anew.
CREATE VIEW relisting AS SELECT NULL AS sighting;
CREATE TRIGGER relist INSTEAD OF INSERT ON relisting BEGIN
    DELETE FROM lineup WHERE sighting = new.sighting
        AND person = (SELECT person FROM assignment WHERE sighting = new.sighting);
    -- SQLite takes the other columns from the row that has the maximum.
    INSERT INTO lineup SELECT person, sighting.id,
        EXISTS (SELECT 1 FROM location WHERE asset = sighting.asset AND state != 'gone'),
        max(quality), network, iif(start_time IS NULL AND length(vector) < 900, vector, NULL)
        FROM assignment JOIN sighting ON sighting.id = assignment.sighting
        LEFT JOIN region ON region.sighting = sighting.id LEFT JOIN feature ON region = region.id
        WHERE assignment.sighting = new.sighting GROUP BY assignment.sighting;
END;
INSERT INTO relisting SELECT sighting FROM assignment ORDER BY person, sighting;

DROP TRIGGER assignment_added;
CREATE TRIGGER assignment_added AFTER INSERT ON assignment BEGIN
    INSERT INTO former_assignment SELECT deciding, new.sighting, NULL, NULL, NULL
        FROM clock WHERE deciding;
    INSERT INTO relisting VALUES (new.sighting);
END;
DROP TRIGGER assignment_changed;
CREATE TRIGGER assignment_changed AFTER UPDATE ON assignment BEGIN
    INSERT INTO former_assignment SELECT deciding, old.sighting, old.person, old.evidence,
        old.accepted FROM clock WHERE deciding;
END;
CREATE TRIGGER assignment_moved AFTER UPDATE OF person ON assignment
WHEN old.person != new.person BEGIN
    DELETE FROM lineup WHERE person = old.person AND sighting = old.sighting;
    INSERT INTO relisting VALUES (new.sighting);
END;
DROP TRIGGER assignment_removed;
CREATE TRIGGER assignment_removed AFTER DELETE ON assignment BEGIN
    INSERT INTO former_assignment SELECT deciding, old.sighting, old.person, old.evidence,
        old.accepted FROM clock WHERE deciding;
    DELETE FROM lineup WHERE person = old.person AND sighting = old.sighting;
    INSERT INTO waiting SELECT old.sighting WHERE old.evidence != 'body' ON CONFLICT DO NOTHING;
END;

DROP TRIGGER location_added;
CREATE TRIGGER location_added AFTER INSERT ON location BEGIN
    INSERT INTO relisting SELECT id FROM sighting WHERE asset = new.asset;
END;
DROP TRIGGER location_changed;
CREATE TRIGGER location_changed AFTER UPDATE OF asset, state ON location
WHEN old.asset IS NOT new.asset OR (old.state = 'gone') != (new.state = 'gone') BEGIN
    INSERT INTO relisting SELECT id FROM sighting WHERE asset IN (old.asset, new.asset);
END;
CREATE TRIGGER asset_dated AFTER UPDATE OF taken ON asset WHEN old.taken IS NOT new.taken BEGIN
    INSERT INTO relisting SELECT id FROM sighting WHERE asset = new.id;
END;

CREATE TRIGGER feature_added AFTER INSERT ON feature BEGIN
    INSERT INTO waiting SELECT sighting FROM region WHERE id = new.region ON CONFLICT DO NOTHING;
    INSERT INTO relisting SELECT sighting FROM region WHERE id = new.region;
END;
CREATE TRIGGER feature_removed AFTER DELETE ON feature BEGIN
    INSERT INTO relisting SELECT sighting FROM region WHERE id = old.region;
END;
CREATE TRIGGER region_moved AFTER UPDATE OF sighting ON region BEGIN
    INSERT INTO waiting VALUES (old.sighting), (new.sighting) ON CONFLICT DO NOTHING;
    INSERT INTO relisting VALUES (old.sighting), (new.sighting);
END;

CREATE TRIGGER person_moved AFTER UPDATE OF merged_into ON person
WHEN old.merged_into IS NOT new.merged_into
    AND EXISTS (SELECT 1 FROM assignment WHERE person = new.id) BEGIN
    UPDATE person SET stale = 1, revision = revision + 1, redirected = redirected OR id = new.id
        WHERE id IN (new.id, old.merged_into, new.merged_into);
END;

DROP TRIGGER judge_after_a_birth_date;
CREATE TRIGGER judge_after_a_birth_date AFTER UPDATE OF born ON person
WHEN old.born IS NOT new.born BEGIN
    UPDATE body_search SET judged_by = NULL WHERE asset IN
        (SELECT asset FROM sighting JOIN holding ON sighting = id WHERE person = new.id);
END;
