"""The App's server and jobs, and what each panel shows."""
