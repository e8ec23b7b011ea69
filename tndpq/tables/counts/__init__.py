"""What a spec makes of a table's cells, and their counts.

`scanning` reads what an engine fetches as the `columns` of a scan, `counting` makes `counts` of the rows
used, `strata` arranges those for the kernel, and `table` keeps them. `columns`, `dictionaries`, `arrays`,
`names`, `reading`, `ordering` and `dependence` serve those. Every other module is one capability, and is
imported only where a table turns out to need it.
"""
