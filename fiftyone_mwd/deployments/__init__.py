"""When and where footage was taken: from the files, and from the user's deployments sheet."""
