"""One screening test in two regions: the same error rates, and very different positive results."""

import tempfile
from fractions import Fraction
from pathlib import Path

import tndpq

TPR, FPR = Fraction(9, 10), Fraction(1, 10)
PREVALENCE = {"North": Fraction(2, 100), "South": Fraction(10, 100)}
PEOPLE = 10_000

lines = ["region,ill,positive,people"]
for region, prevalence in PREVALENCE.items():
    for ill, share, rate in (("yes", prevalence, TPR), ("no", 1 - prevalence, FPR)):
        lines.append(f"{region},{ill},yes,{PEOPLE * share * rate}")
        lines.append(f"{region},{ill},no,{PEOPLE * share * (1 - rate)}")

with tempfile.TemporaryDirectory() as folder:
    table = Path(folder) / "screening.csv"
    table.write_text("\n".join(lines), encoding="utf-8")
    # The table is the test itself, not a sample of it, so a criterion can be shown to hold.
    result = tndpq.metrics(
        table, weight="people", exact=True, target="positive", protected="region", outcome="ill"
    ).to_dict()

print(f"A test has TPR {float(TPR)} and FPR {float(FPR)} in both regions.\n")
for group in result["groups"]:
    base, ppv = group["rates"]["base"], group["rates"]["ppv"]
    correct = Fraction(ppv["k"], ppv["n"])
    print(
        f"{group['label']}: {base['value']:.0%} are ill, and {correct} of the positive results are correct."
    )

print()
for criterion in result["criteria"]:
    print(f"{criterion['title']}: {criterion['verdict']}")

print("\nTo make the two shares equal, the laboratory must give up equal error rates. See by how much:")
print("  tndpq tradeoff --prevalence 0.02,0.1 --tpr 0.9 --ppv 0.5")
