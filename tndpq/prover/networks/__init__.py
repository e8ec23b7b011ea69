"""The search for the widest gap between a network's twins. It works in floats, and only proposes.

A unit's input z and its twin's z' lie in a hexagon, which limits z, -z, z', -z', z' - z and z - z'. The
kernel bounds a linear form by adding its greatest value over each hexagon, in integers. Multipliers, two for
each earlier unit, tighten that bound. They only add multiples of zero, so wrong ones can fail but cannot
prove anything false. A network's tree of splits has these further entries, in which numbers count from 0, and
p, q and the multipliers m are in parts of 2⁴⁰:

    layer:L           Work out the hexagons of layer L, with no multipliers.
    lemma:L,U,D,m…    Tighten limit D of unit U.
    relu:L,U,T        Split on that unit in twin T: off, then on.
    gap:m…            A leaf, which bounds the gap between the scores.
    line:p,q,m…       A leaf whose scores lie below the tangent at q and p, so that no gap passes q - p.
    empty:m…          A leaf that holds no twins.
"""
