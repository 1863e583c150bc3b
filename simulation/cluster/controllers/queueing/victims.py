"""Whom a workload may preempt, and the fewest of them that make room for it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import islice
from math import inf
from typing import NamedTuple

from simulation.cluster.controllers.queueing.queues import Charges, Grant, Queue, Workload
from simulation.model.queueing import PreemptionPolicy
from simulation.model.quota_tree import Holder, Slot

IN_QUEUE = "InClusterQueue"
RECLAIMED = "InCohortReclamation"
TO_BORROW = "InCohortReclaimWhileBorrowing"
FOR_FAIRNESS = "InCohortFairSharing"
REASONS = {
    IN_QUEUE: "prioritization in the ClusterQueue",
    RECLAIMED: "reclamation within the cohort",
    TO_BORROW: "reclamation within the cohort while borrowing",
    FOR_FAIRNESS: "Fair Sharing within the cohort",
}


class Claim(NamedTuple):
    """A workload wants `charges` of its queue. Only preemption can get it the `short` slots."""

    workload: Workload
    queue: Queue
    charges: Charges
    short: Collection[Slot]

    def fits(self) -> bool:
        return all(amount <= account.available() for account, amount in self.charges)

    def is_within_own_quota(self) -> bool:
        return all(each.used + n <= each.owned for each, n in self.charges)

    def fits_without_borrowing(self) -> bool:
        return self.is_within_own_quota() and self.fits()


class Victim(NamedTuple):
    workload: Workload
    grant: Grant
    reason: str


VictimSearch = Callable[[Claim], list[Victim]]


def candidates(
    claim: Claim, queue: Queue, policy: PreemptionPolicy, reason: str
) -> Iterator[Victim]:
    """Those of one queue that the policy gives up to the claim, and that use what it lacks.

    They come in order of `expendability`, and only as far as they are asked for.
    """
    own, short = claim.workload, claim.short
    for priority in sorted(queue.admitted) if policy != "Never" else ():
        if priority < own.priority or policy == "Any":
            newer_than = None
        elif priority == own.priority and policy == "LowerOrNewerEqualPriority":
            newer_than = own.queued_ms
        else:
            return
        for each, grant in queue.latest_first(priority):
            is_new_enough = newer_than is None or each.queued_ms > newer_than
            if is_new_enough and not grant.slots.isdisjoint(short):
                yield Victim(each, grant, reason)


def expendability(victim: Victim) -> tuple[int, int]:
    """The lowest priority goes first, and then the one that has run for the shortest time."""
    return victim.workload.priority, -victim.workload.admission


def only_the_needed(taken: list[Victim], fits: Callable[[], bool]) -> list[Victim]:
    """Of victims whose quota was given back one by one until the claim fitted, spares those that
    later ones made needless. It leaves every account as it was before any was taken."""
    needed = taken[-1:]
    for victim in reversed(taken[:-1]):
        victim.grant.take()
        if not fits():
            victim.grant.give_back()
            needed.append(victim)
    restore(needed)
    return needed


def restore(taken: Iterable[Victim]) -> None:
    for victim in taken:
        victim.grant.take()


class _Borrower(NamedTuple):
    """Another queue, and the holders from it up to the cohort that it shares with the claim's.

    The claim is `entitled` if its own side of that cohort has the quota for it.
    """

    queue: Queue
    side: tuple[Holder, ...]
    entitled: bool


def by_priority(claim: Claim) -> list[Victim]:
    """Without fair sharing: borrowers of what the claim is entitled to go first, then other
    borrowers, and its own queue last."""
    queue = claim.queue
    policy = queue.spec.preemption
    if policy.within_cohort == "Never" or queue.parent is None:
        return _take(_own(claim), claim.fits)
    threshold = policy.while_borrowing
    has_room = all(queue.accounts[s].used < queue.accounts[s].owned for s in claim.short)
    only_borrowing = threshold is None and not has_room
    entitled: list[_Borrower] = []
    others: list[_Borrower] = []
    for each in _borrowers(claim, only_entitled=only_borrowing):
        if next(candidates(claim, each.queue, policy.within_cohort, RECLAIMED), None):
            (entitled if each.entitled else others).append(each)
    highest = -inf if threshold is None else min(threshold, claim.workload.priority - 1)

    def in_order(*, may_borrow: bool) -> Iterator[Victim]:
        yield from _of_borrowers(claim, entitled)
        for victim in _of_borrowers(claim, others if highest > -inf or not may_borrow else ()):
            if victim.workload.priority <= highest:
                yield victim._replace(reason=TO_BORROW)
            elif may_borrow:
                break
            else:
                yield victim
        yield from _own(claim)

    attempts = [True]
    if (entitled or others) and not only_borrowing:
        attempts.insert(0 if threshold is None and not entitled else 1, False)
    for may_borrow in attempts:
        if may_borrow or _can_stay_within_own_quota(claim):
            fits = claim.fits if may_borrow else claim.fits_without_borrowing
            if victims := _take(in_order(may_borrow=may_borrow), fits):
                return victims
    return []


def _can_stay_within_own_quota(claim: Claim) -> bool:
    """Only its own queue's victims help with that, so this spares a walk over all borrowers'."""
    return claim.is_within_own_quota() or bool(_take(_own(claim), claim.is_within_own_quota))


def _own(claim: Claim) -> Iterator[Victim]:
    return candidates(claim, claim.queue, claim.queue.spec.preemption.within_queue, IN_QUEUE)


def _of_borrowers(claim: Claim, borrowers: Sequence[_Borrower]) -> Iterator[Victim]:
    """Another queue gives up only as much as it borrows, once the earlier victims have gone."""
    policy, heap = claim.queue.spec.preemption.within_cohort, []
    for number, each in enumerate(borrowers):
        rest = candidates(claim, each.queue, policy, RECLAIMED)
        heap += [(expendability(first), number, first, rest) for first in islice(rest, 1)]
    heapify(heap)
    while heap:
        _, number, victim, rest = heappop(heap)
        if all(holder.borrows(claim.short) for holder in borrowers[number].side):
            yield victim
            if following := next(rest, None):
                heappush(heap, (expendability(following), number, following, rest))


def _borrowers(claim: Claim, *, only_entitled: bool) -> Iterator[_Borrower]:
    entitled, charges = False, claim.charges
    for branch in claim.queue.path:
        if branch.parent is None:
            return
        entitled = entitled or all(each.used + n <= each.owned for each, n in charges)
        if entitled or not only_entitled:
            for sibling in branch.parent.members:
                if sibling is not branch and sibling.borrows(claim.short):
                    yield from _borrowers_under((sibling,), claim.short, entitled)
        if branch.parent.parent is not None:
            charges = tuple(
                (each.parent, max(n - max(each.keeps - each.used, 0), 0))
                for each, n in charges
                if each.parent
            )


def _borrowers_under(
    side: tuple[Holder, ...], short: Collection[Slot], entitled: bool
) -> Iterator[_Borrower]:
    holder = side[0]
    if isinstance(holder, Queue) and not holder.inactive:
        yield _Borrower(holder, side, entitled)
    for member in holder.members:
        if member.borrows(short):
            yield from _borrowers_under((member, *side), short, entitled)


def _take(ordered: Iterator[Victim], fits: Callable[[], bool]) -> list[Victim]:
    taken = []
    for victim in ordered:
        victim.grant.give_back()
        taken.append(victim)
        if fits():
            return only_the_needed(taken, fits)
    restore(taken)
    return []
