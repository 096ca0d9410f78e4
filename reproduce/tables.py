"""All seven tables, from one set of runs."""

from reproduce import table1, table2, table3, table4, table5, table6, table7
from reproduce.analysis.table_specs import Paper
from reproduce.cli.command import table_command

PAPER = Paper([m.TABLE for m in (table1, table2, table3, table4, table5, table6, table7)])
EXPERIMENTS = PAPER.experiments
main = table_command(*PAPER.tables)

if __name__ == "__main__":
    main()
