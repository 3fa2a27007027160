-- From library format 1 to 2.

-- The share of the face that shows; NULL if the network does not say.
ALTER TABLE feature ADD COLUMN visible REAL;
