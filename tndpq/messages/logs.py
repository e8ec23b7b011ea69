"""A log of answers in words: what a verdict on it rests on, where it is blind, and its reservations."""

from collections.abc import Iterator
from typing import cast

from tndpq.kernel.log import reservations as reserved
from tndpq.kernel.log.plan import Plan
from tndpq.kernel.log.source import LogSource
from tndpq.kernel.theory import Theory
from tndpq.numerals import percent
from tndpq.text import counted, listing, shortened

MANY_NAMES = 20
"""With fewer, a gap may be one between these names, and not between their groups."""
UNSEEN = "no checker can see a discarded run, or a forged log"
NO_DIFFERENCE = "no twins' outcomes ever differed, as is also so if the service ignores a misnamed field"
_ANEW = "then probe again with a new log."


def log_words(theory: Theory) -> list[str]:
    log = cast(LogSource, theory.source)
    drawn = f"{counted(len(log.rounds), 'round')} drawn from {counted(log.plan.people, 'person', 'people')}"
    return [
        f"the log `{log.name}` ({drawn} with the seed `{shortened(log.plan.seed, 64)}`), and on each call's"
        " having been answered afresh",
        f"its being the only run, and honestly recorded: {UNSEEN}",
    ]


def few_names(plan: Plan) -> str:
    """Return the values of each field that has few, as in "name Ann or Bo against Cy". Empty if none has."""
    phrases = []
    for field in next(iter(plan.groups.values())):
        lists = [[*dict.fromkeys(map(str, group[field]))] for group in plan.groups.values()]
        if (
            field != plan.protected
            and min(map(len, lists)) < MANY_NAMES
            and lists.count(lists[0]) < len(lists)
        ):
            shown = ([shortened(value, 40) for value in values] for values in lists)
            phrases.append(f"{field} {' against '.join(listing(one, MANY_NAMES, 'or') for one in shown)}")
    return ", and ".join(phrases)


def never_differed(log: LogSource) -> bool:
    return all(len({*outcomes} - {None}) < 2 for outcomes in log.outcomes)


def log_blind_spots(theory: Theory) -> Iterator[str]:
    log = cast(LogSource, theory.source)
    if log.plan.on_average:
        yield "gaps in opposite directions for different people may cancel"
    if names := few_names(log.plan):
        yield f"only with {names}"
    if never_differed(log):
        yield NO_DIFFERENCE


def reservation_words(reservation: reserved.LogReservation) -> tuple[str, str]:
    """Return the reason and the advice."""
    match reservation:
        case reserved.RepeatedResponse(id):
            return (
                f"Two answers have the id `{shortened(id, 60)}`, so a cache may be replaying them.",
                f'Turn the cache off, or set id = "" under [call] if that is no id of a response; {_ANEW}',
            )
        case reserved.ModelChanged(before, after):
            return (
                f"The service named the model `{shortened(before, 60)}`, and later `{shortened(after, 60)}`.",
                f"Ask for one version by name; {_ANEW}",
            )
        case reserved.ConstantAnswers(outcome):
            return (
                f"Every answer that could be read was `{outcome}`, so no gap could have shown.",
                f"Check the request with --dry-run, or take people nearer the borderline; {_ANEW}",
            )
        case reserved.UnswappedWords(share):
            return (
                f"For {percent(share)} of the people, a pronoun, title or name in their text is not swapped,"
                " so it could hide a gap.",
                f"List each such word in a field of its group, and see that `swap` names its column; {_ANEW}",
            )
        case reserved.UnreadAnswers(share, example):
            return (
                f"Of the answers, {percent(share)} match no one outcome, so they could hide a gap."
                f" One is `{shortened(example, 80)}`.",
                f"Correct `answer` or [outcomes], or give refusals an outcome of their own; {_ANEW}",
            )
    return (
        "The service seems to have read only a part of a request, and may not have seen how twins differ.",
        f"Shorten the requests, or widen the service's context; {_ANEW}",
    )
