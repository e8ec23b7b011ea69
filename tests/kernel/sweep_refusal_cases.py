"""The refusals of the two sweeps and of the rules that show a repair, in the form of `refusal_cases`."""

# Men's scores run from 20 to 119 and women's from 0 to 99. So `bN` approves 100 - N of 100 women.
_ROWS = [f"{gen},{score + 20 * (gen == 'm')},40" for gen in "fm" for score in range(100)]
TABLES = {"swept.csv": "\n".join(["Gen,Score,n", *_ROWS]) + "\n"}
_LETS = "".join(
    f"let b{cut} = Score >= 60 or Gen = f and Score >= {cut}\n" for cut in (60, 50, 42, 40, 38, 30, 20)
)
HEAD = f'data "swept.csv"\nweight n\nprotected Gen\n{_LETS}target b40\nalpha 0.05 over 2\n'
ORDER = " lowering true for Gen: m, Gen: f\n"
FAIR = "1. fair Gen within 0.05 by sweeps"

CASES = [
    ("FewerNarrowed", f"{HEAD}1. narrower Gen on ⟨b42¦b20⟩ than b60 in 1 gaps by narrowing"),
    ("FewerNarrowed", f"{HEAD}1. narrower Gen on b42 than b60 in ⟨1¦2⟩ gaps by narrowing"),
    ("NoRatioFell", f"{HEAD}1. worse Gen on b50 than b40 ratio ⟨0.9¦0.8⟩ for true by widening"),
    ("RatioMayHaveFallen", f"{HEAD}1. no worse Gen on b50 than ⟨b60¦b40⟩ ratio 0.9 for true by containment"),
    ("RatioMayHaveFallen", f"{HEAD}1. no worse Gen on b50 than b40 ratio ⟨0.7¦0.9⟩ for true by containment"),
    ("OffThePath", f"{HEAD}sweep b60, ⟨b40¦b42⟩, b20{ORDER}{FAIR}"),
    ("OffThePath", f"{HEAD}sweep b60, b40, ⟨b30¦b40⟩, b20{ORDER}{FAIR}"),
    ("OffThePath", f"{HEAD}⟨¦# ⟩sweep b60, b40, b20{ORDER}{FAIR}"),
    ("NotTwoDecisions", f"{HEAD}sweep b60, b40, ⟨b20¦Score⟩{ORDER}{FAIR}"),
    ("NotTwoDecisions", f"{HEAD}sweep b60, b40, b20{ORDER.replace('true', '⟨true¦yes⟩')}{FAIR}"),
    ("PathChoosesRows", f"{HEAD}⟨# ¦⟩where b20 = true or Score < 99\nsweep b60, b40, b20{ORDER}{FAIR}"),
    ("SweepStops", f"{HEAD}sweep b60, b40, ⟨b30¦b50⟩, b20{ORDER}{FAIR}"),
    ("SweepStops", f"{HEAD}sweep b60, ⟨b50¦b30⟩, b40, b20{ORDER}{FAIR}"),
    ("SweepStops", f"{HEAD}sweep b60, b40, b20 lowering true for ⟨Gen: m¦Gen: f⟩\n{FAIR}"),
    ("SweepStops", f"{HEAD}sweep b60, b40, ⟨b30¦b50⟩{ORDER}1. fair Gen ratio 0.9 for true by sweeps"),
]
