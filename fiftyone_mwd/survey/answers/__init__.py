"""What people said: storing it, resolving it, its history and undo."""
