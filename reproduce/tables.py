"""All seven tables, from one set of runs."""

from reproduce import table1, table2, table3, table4, table5, table6, table7
from reproduce.command import table_command

TABLES = [module.TABLE for module in (table1, table2, table3, table4, table5, table6, table7)]
main = table_command(*TABLES)

if __name__ == "__main__":
    main()
