"""Exact counts of very many cells, such as a model's answers, with every column as codes in an array.

Each distinct value is still an object. For one column with too many numbers for that, see `piles`.
"""
