"""All human work and models as plain files, and a survey from those again."""
