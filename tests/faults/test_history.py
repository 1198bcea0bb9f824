import pytest

from faults import steps
from faults.chaos import on_oceanbase, on_sqlite
from faults.history import Entry, History, Read, violations
from faults.steps import Journal, Record, Step


@pytest.mark.parametrize("deployment", [on_sqlite, on_oceanbase])
def test_every_acknowledged_write_survives_kills_and_a_restore_once_and_revisions_stay_linear(tmp_path, deployment):
    tally, found = deployment(tmp_path, kills=10, operations=2000)
    assert found == []
    # Else the run proved nothing: writers raced, and kills hit requests.
    assert tally["revisions"] and tally["conflicts"] and tally["retries"]
    assert tally["stored steps"] and tally["refused steps"] and tally["refusals of access"]


FIRST, SECOND = Entry("s", "revisions", 1, "a"), Entry("s", "revisions", 2, "b")
THIRD = SECOND._replace(place=3)
BASES = {"a": 0, "b": 1}


@pytest.mark.parametrize(
    ("history", "stored", "complaint"),
    [
        (History([FIRST, SECOND], BASES), [FIRST], "lost"),
        (History([FIRST, SECOND], BASES), [FIRST, SECOND, THIRD], "twice"),
        (History([FIRST], BASES), [FIRST, SECOND], "never acknowledged"),
        (History([FIRST, THIRD], {"a": 0, "b": 2}), [FIRST, THIRD], "not numbered"),
        (History([FIRST, SECOND], {"a": 0, "b": 0}), [FIRST, SECOND], "overwrote"),
        (History([FIRST, SECOND], BASES, [Read(FIRST, 2)]), [FIRST, SECOND], "stale read"),
        (History([FIRST], BASES, [Read(SECOND, 1)]), [FIRST], "never kept"),
    ],
)
def test_the_checker_finds_each_kind_of_fault(history, stored, complaint):
    (found,) = violations(history, stored)
    assert complaint in found


ACCEPTED = Step("s", "receiver", "acknowledge", "a", 0, "stored")
FINISHED = Step("s", "receiver", "outcome", "b", 1, "stored")
RECEIPT, OUTCOME = Record("receipt", "a"), Record("outcome", "b", "receipt")


@pytest.mark.parametrize(
    ("second", "journal", "complaint"),
    [
        (FINISHED, Journal([RECEIPT], 0), "0 times"),
        (FINISHED._replace(verdict="uncertain"), Journal([RECEIPT, OUTCOME, OUTCOME], 0), "2 times"),
        (FINISHED._replace(verdict="refused"), Journal([RECEIPT, OUTCOME], 0), "1 times"),
        (FINISHED, Journal([RECEIPT, OUTCOME, Record("other", "c")], 0), "no step"),
        (FINISHED._replace(author="sender"), Journal([RECEIPT, OUTCOME], 0), "credited"),
        (Step("s", "sender", "close", "b", 0, "stored"), Journal([RECEIPT, Record("close", "b")], 1), "not seen"),
        (FINISHED, Journal([RECEIPT, OUTCOME], 1), "the head is 1"),
    ],
)
def test_the_checker_finds_each_kind_of_fault_in_the_loop(second, journal, complaint):
    (found,) = steps.violations([ACCEPTED, second], {"s": journal})
    assert complaint in found
