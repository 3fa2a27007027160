"""Model packs, and the engine that runs their networks."""
