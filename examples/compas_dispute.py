"""The COMPAS dispute, from summary counts: both sides were right, and arithmetic says why."""

import textwrap
from pathlib import Path

import tndpq

result = tndpq.metrics(
    Path(__file__).with_name("compas-counts.csv"),
    weight="n",
    let="flag = decile_score >= 5",
    target="flag",
    protected="race",
    outcome="two_year_recid",
    score="decile_score",
).to_dict()
criteria = {criterion["name"]: criterion for criterion in result["criteria"]}
(conflict,) = result["conflicts"]
(nearest,) = result["score"]["nearest_cutoffs"]


def tell(criterion):
    print(textwrap.fill(criterion["sentence"], 100, initial_indent="   ", subsequent_indent="   "))


print("1. ProPublica sorted defendants by what happened, and compared the errors.")
tell(criteria["equal_fpr"])
tell(criteria["equal_fnr"])

print("\n2. The vendor sorted them by what the score said, and compared how often it was right.")
tell(criteria["predictive_parity"])
tell(criteria["score_sufficiency"])

print("\n3. The groups were re-arrested at different rates, so the two demands conflict.")
for group in result["groups"]:
    print(f"   {group['label']}: {group['rates']['base']['value']:.1%} re-arrested")
ratio = conflict["fpr_ratio"]
print(
    f"   The false positive rates are in a ratio of {ratio['product']:.3f} = {ratio['base_odds']:.3f}"
    f" × {ratio['ppv_odds']:.3f} × {ratio['tpr']:.3f}."
)
print(f"   With equal PPV and equal FNR, the first factor would remain: {ratio['base_odds']:.3f}.")
for impossibility in conflict["impossibilities"]:
    if impossibility["applies"]:
        print(f"   {impossibility['conclusion']}.")

print("\n4. A cutoff for each group nearly equalises the errors, but treats one score in two ways.")
for group in nearest["groups"]:
    rates = ", ".join(f"{name.upper()} {group[name]:.3f}" for name in ("fpr", "fnr", "ppv"))
    print(f"   {group['label']}: flagged from decile {group['cutoff']}; {rates}")

print("\n5. Every rate here is one of re-arrest, which is only a proxy for reoffending.")
