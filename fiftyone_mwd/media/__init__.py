"""Finding, identifying and decoding footage. Originals are only ever read."""
