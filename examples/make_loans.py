"""Writes loans-synthetic.csv. The applicants are synthetic: no row describes a real person.

The lender's score reads age, job, income and zip code, and neither protected variable. But gender
goes with job, and ethnicity with zip code, so whole groups are approved at different rates while
like applicants are treated alike. loans.dot is the graph of this process.
"""

import csv
import math
import random
import sys
from pathlib import Path

APPLICANTS = 4_000
COLUMNS = ["gender", "ethnicity", "age", "job", "income", "zip", "score", "approved", "repaid"]


def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def applicant(draw: random.Random) -> list[object]:
    def chance(p: float) -> bool:
        return draw.random() < p

    gender = "female" if chance(0.5) else "male"
    ethnicity = "minority" if chance(0.3) else "majority"
    age = 21 + int(draw.random() * 45)
    job = "engineer" if chance(0.25 if gender == "female" else 0.55) else "clerk"
    income = "high" if chance(0.7 if job == "engineer" else 0.3) else "low"
    zip_code = "north" if chance(0.3 if ethnicity == "minority" else 0.65) else "south"
    merit = 0.5 * (job == "engineer") + 1.4 * (income == "high") + 0.02 * (age - 40)
    score = logistic(merit + 0.9 * (zip_code == "north") - 1.1)
    approved, repaid = chance(score), chance(logistic(merit))
    row = [gender, ethnicity, age, job, income, zip_code, f"{score:.3f}"]
    return [*row, "yes" if approved else "no", "yes" if repaid else "no"]


def main() -> None:
    out = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("loans-synthetic.csv")
    draw = random.Random(2025)
    with out.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [COLUMNS, *(applicant(draw) for _ in range(APPLICANTS))]
        )


if __name__ == "__main__":
    main()
