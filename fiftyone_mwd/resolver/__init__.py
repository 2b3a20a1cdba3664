"""From what people said and what a model scored, to what a frame, a stretch or a file is called."""
