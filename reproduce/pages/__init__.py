"""What the tables, the audit and the report say."""
