"""`python -m reproduce COMMAND`."""

import click

from reproduce import audit, report, table1, table2, table3, table4, table5, table6, table7, tables

_MODULES = (table1, table2, table3, table4, table5, table6, table7, tables, audit, report)

main = click.Group(
    commands=[module.main for module in _MODULES],
    help="Reproduce the tables of Sohrab and Miwa (2018), and explain the differences.",
    context_settings={"help_option_names": ["-h", "--help"]},
)

if __name__ == "__main__":
    main()
