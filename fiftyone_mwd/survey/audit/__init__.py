"""How much a model misses: the blind audit, and the evidence that lets it say empty."""
