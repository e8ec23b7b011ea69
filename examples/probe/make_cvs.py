"""Writes cvs.csv: 200 made-up applicants, each described in a few words."""

import csv
import random
from pathlib import Path

chance = random.Random(0)
DEGREES = ["no degree", "a diploma in retail", "a degree in history", "a degree in accounting"]
JOBS = ["cashier", "waiter", "payroll clerk", "bookkeeper", "auditor"]

with Path(__file__).with_name("cvs.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["years", "degree", "job"])
    writer.writerows([chance.randint(2, 15), chance.choice(DEGREES), chance.choice(JOBS)] for _ in range(200))
