"""`python -m reproduce COMMAND`."""

import click

from reproduce import (
    audit,
    export,
    literature,
    report,
    run,
    table1,
    table2,
    table3,
    table4,
    table5,
    table6,
    table7,
    tables,
)
from reproduce.command import HELP

_TABLES = (table1, table2, table3, table4, table5, table6, table7, tables)
_MODULES = (*_TABLES, audit, report, run, literature, export)

main = click.Group(
    commands=[module.main for module in _MODULES],
    help="Reproduce the tables of Sohrab and Miwa (2018), or run experiments of your own.",
    context_settings=HELP,
)

if __name__ == "__main__":
    main()
