"""The tables of Sohrab and Miwa (2018), with our scores beside the published ones.

Each `tableN.py` declares its rows and their experiments. `command` collects their `results`, from
the committed records or by `training`, and `paper_table` lays out the scores for `render`.
The audit, the report and the comparisons with other systems are in `beyond`.
"""
