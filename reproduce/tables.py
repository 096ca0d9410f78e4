"""All seven tables, from one set of runs."""

from reproduce import table1, table2, table3, table4, table5, table6, table7
from reproduce.analysis.measures import Measure
from reproduce.cli.command import table_command
from reproduce.published import Figures

TABLES = tuple(m.TABLE for m in (table1, table2, table3, table4, table5, table6, table7))
EXPERIMENTS = tuple(dict.fromkeys(name for table in TABLES for name in table.experiments))


def _named_rows() -> dict[Measure, tuple[str, Figures]]:
    """Each published row that we reproduce. One that is printed twice goes by its first place."""
    rows: dict[Measure, tuple[str, Figures]] = {}
    for table in TABLES:
        for line in table.lines:
            if line.measure and line.published:
                rows.setdefault(
                    line.measure, (f"Table {table.number}, {line.name}", line.published)
                )
    return rows


NAMED_ROWS = _named_rows()
main = table_command(*TABLES)

if __name__ == "__main__":
    main()
