"""The content of the tables, the audit and the report. The prose is in `templates/`."""
