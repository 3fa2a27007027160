"""The library file. All of whosin's SQL is here."""
