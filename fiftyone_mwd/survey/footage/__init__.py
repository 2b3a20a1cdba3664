"""Files into a survey, frames out of its videos, and when and where each was taken."""
