"""From a photo to plain records, in this process or on every core."""
