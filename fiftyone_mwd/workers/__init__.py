"""Worker processes, and the work on footage that is done in them."""
