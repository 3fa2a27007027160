-- From library format 1 to 2.

-- The share of the face that shows; NULL if the network does not say.
ALTER TABLE feature ADD COLUMN visible REAL;

-- A region's kind may also be 'body' or 'head', the two regions of someone seen without a face,
-- or 'picture', the whole of a photo that someone is tagged in.
CREATE INDEX region_of_a_body ON region (sighting) WHERE kind = 'body';

-- A photo that was searched for bodies.
CREATE TABLE body_search (
    asset INTEGER PRIMARY KEY REFERENCES asset,
    detector INTEGER NOT NULL REFERENCES network,
    judged_by INTEGER REFERENCES network  -- NULL while its suggestions are out of date
) STRICT;

-- A body is not a sighting: it gets one only when someone is suggested for it.
CREATE TABLE body (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    asset INTEGER NOT NULL REFERENCES body_search ON DELETE CASCADE,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,
    points BLOB NOT NULL,  -- 5 x 2 little-endian float32
    jpeg BLOB NOT NULL  -- the box, stretched to the appearance network's input
) STRICT;
CREATE INDEX body_by_asset ON body (asset);

-- Computed only where it can lead to a suggestion. Little-endian float16.
CREATE TABLE body_feature (
    body INTEGER PRIMARY KEY REFERENCES body ON DELETE CASCADE,
    network INTEGER NOT NULL REFERENCES network,
    embedding BLOB NOT NULL,
    bands BLOB NOT NULL
) STRICT;

CREATE INDEX assignment_by_body ON assignment (person) WHERE evidence = 'body';
CREATE INDEX assignment_by_user ON assignment (person) WHERE evidence = 'user';

-- A name changes what is derived only for someone who could be a passer-by.
DROP TRIGGER person_changed;
CREATE TRIGGER person_changed AFTER UPDATE OF name, merged_into, hidden, born ON person BEGIN
    INSERT INTO former_person SELECT deciding, old.id, old.name, old.merged_into, old.hidden,
        old.born FROM clock WHERE deciding;
    UPDATE person SET stale = 1 WHERE id = old.id AND sightings < 2;
END;

CREATE TRIGGER judge_after_assigning AFTER INSERT ON assignment BEGIN
    UPDATE body_search SET judged_by = NULL
        WHERE asset = (SELECT asset FROM sighting WHERE id = new.sighting);
END;
CREATE TRIGGER judge_after_reassigning AFTER UPDATE ON assignment BEGIN
    UPDATE body_search SET judged_by = NULL
        WHERE asset = (SELECT asset FROM sighting WHERE id = new.sighting);
END;
CREATE TRIGGER judge_after_withdrawing AFTER DELETE ON assignment BEGIN
    UPDATE body_search SET judged_by = NULL
        WHERE asset = (SELECT asset FROM sighting WHERE id = old.sighting);
END;
CREATE TRIGGER judge_after_a_birth_date AFTER UPDATE OF born ON person BEGIN
    UPDATE body_search SET judged_by = NULL WHERE asset IN
        (SELECT asset FROM sighting JOIN assignment ON sighting = id WHERE person = new.id);
END;
CREATE TRIGGER judge_after_a_new_file AFTER INSERT ON location BEGIN
    UPDATE body_search SET judged_by = NULL WHERE asset = new.asset;
END;
CREATE TRIGGER judge_after_a_changed_file AFTER UPDATE OF asset, state ON location BEGIN
    UPDATE body_search SET judged_by = NULL WHERE asset IN (old.asset, new.asset);
END;
CREATE TRIGGER judge_after_refusing AFTER INSERT ON refusal BEGIN
    UPDATE body_search SET judged_by = NULL
        WHERE asset = (SELECT asset FROM sighting WHERE id = new.sighting);
END;
CREATE TRIGGER judge_after_relenting AFTER DELETE ON refusal BEGIN
    UPDATE body_search SET judged_by = NULL
        WHERE asset = (SELECT asset FROM sighting WHERE id = old.sighting);
END;
