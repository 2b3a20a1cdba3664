"""Teaching: from labelled pictures to a model folder. Needs no database."""
