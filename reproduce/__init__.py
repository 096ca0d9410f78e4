"""The tables of Sohrab and Miwa (2018), published beside reproduced; an audit; a report."""
