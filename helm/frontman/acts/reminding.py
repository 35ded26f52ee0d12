"""Setting a reminder. What is missing, the time or the task, is asked for and taken from the next turn."""

import re
from datetime import datetime

from helm.errors import BadInput
from helm.frontman.acts.records import Acted, Call, Outcome, quoted, spoken_day
from helm.frontman.routing import REMINDING
from helm.memory.dates.finding import find_times
from helm.memory.terms import stems_of
from helm.memory.words import Message
from helm.orders.clock import explained, zone
from helm.orders.reminders import ReminderSet, reminders, snooze
from helm.orders.schedules import Schedule, read_schedule
from helm.store.events import Authority

_COURTESY = re.compile(
    r"^(?:(?:hey|hi|ok|okay|oh|um|and|also|so|helm|please|pls|just|(?:can|could|would|will) (?:you|u)(?: mind)?)\b[ ,]*)+"
    r"|(?:[ ,]*\b(?:please|pls|thanks|thank you|(?:will|would) you))*[ ?.!]*$",
    re.IGNORECASE,
)
_JOINT = re.compile(r"^[\s,:–—-]*(?:(?:to|that|about|of|for|re)\b[ :]*)?", re.IGNORECASE)
_MOVES = re.compile(
    r"(?:move|change|push|reschedule|snooze|postpone) (?P<which>.{1,80}?) reminder(?: back)?(?: (?:to|until|till|for|by))?(?P<when> .+)?",
    re.IGNORECASE,
)
_AN_HOUR = re.compile(r"(?:at )?\d\d?(?:[:.]\d\d)? ?(?:[ap]m)?", re.IGNORECASE)
_FILLER = stems_of("make say let ok okay yes sure um maybe oh please thanks fine good time try actually")


def remind(call: Call) -> Outcome:
    if moving := _MOVES.fullmatch(_COURTESY.sub("", call.words.strip())):
        return _move(call, stems_of(moving["which"]), _as_a_time(moving["when"] or ""))
    words = _bare(call.words)
    try:
        schedule = _schedule(words, call.message.said_at)
    except BadInput as error:
        ask = f"When shall I remind you{call.sir}?" if not find_times(words, call.message.said_at) else str(error)
        return Outcome(ask, Acted("remind", awaits="time", about=(call.message.id,)))
    task, sources = _task(call, call.message.payload.text, schedule.rest)
    if not task:
        return Outcome(
            f"What shall I remind you of{call.sir}?", Acted("remind", awaits="task", about=(call.message.id,))
        )
    return _set(call, schedule, task, sources)


def is_a_time(text: str, now: datetime) -> bool:
    """And nothing else: "the dentist is on Friday" is news, whatever was asked."""
    try:
        rest = _schedule(_as_a_time(text), now).rest
    except BadInput:
        rest = _timeless(text, now)
        return rest != text.strip() and not stems_of(rest) - _FILLER
    return not stems_of(rest) - _FILLER


def take_time(call: Call, asked: Acted) -> Outcome:
    [first] = call.store.events_named(Message, asked.about)
    try:
        schedule = _schedule(_as_a_time(call.words), call.message.said_at)
    except BadInput as error:
        return Outcome(str(error), asked)
    task, sources = _task(call, "", _timeless(_bare(first.payload.text), first.said_at))
    if not task:
        return Outcome(
            f"What shall I remind you of{call.sir}?", Acted("remind", awaits="task", about=(call.message.id,))
        )
    return _set(call, schedule, task, [first.id, *sources])


def take_task(call: Call, asked: Acted) -> Outcome:
    [first] = call.store.events_named(Message, asked.about)
    schedule = _schedule(_as_a_time(first.payload.text), first.said_at)
    return _set(call, schedule, _JOINT.sub("", _bare(call.words)) or call.words, [first.id])


def _move(call: Call, named: set[str], when: str) -> Outcome:
    fitting = [each for each in reminders(call.store, call.request.project) if named <= stems_of(each.text)]
    if len(fitting) != 1:
        raise BadInput(f"{'More than one' if fitting else 'No'} reminder matches that{call.sir}, so I moved nothing.")
    [reminder], now = fitting, call.message.said_at
    same_day = reminder.due.astimezone().replace(hour=0, minute=0, second=0)
    due = _schedule(when, max(now, same_day) if _AN_HOUR.fullmatch(when) else now).due
    snooze(call.store, reminder.id, due)
    once = ", this once" if reminder.cron else ""
    text = f"Moved to {spoken_day(due, timed=True)}{once}{call.sir}: {quoted(reminder.text)}."
    return Outcome(text, Acted("remind"), [reminder.id], due)


def _set(call: Call, schedule: Schedule, task: str, sources: list[str]) -> Outcome:
    with call.store.write() as tx:
        made = tx.append(
            ReminderSet(task, schedule.due, schedule.cron),
            Authority.OPERATOR,
            said_at=call.message.said_at,
            project=call.request.project,
            parents=[call.message.id, *sources],
        )
    again = f", then {explained(schedule.cron)}" if schedule.cron else ""
    text = f"I will remind you on {spoken_day(schedule.due, timed=True)}{again}{call.sir}: {quoted(task)}."
    return Outcome(text, Acted("remind", made=(made.id,)), [made.id], schedule.due)


def _schedule(words: str, now: datetime) -> Schedule:
    """A message from another zone means that zone's nine o'clock. UTC is how machines write, and names no zone."""
    here = now.astimezone(zone())
    if not now.utcoffset() or now.utcoffset() == here.utcoffset():
        return read_schedule(words, now)
    there = read_schedule(words, now.replace(tzinfo=here.tzinfo))
    return read_schedule(words, now) if there.cron else there._replace(due=there.due.replace(tzinfo=now.tzinfo))


def _task(call: Call, whole: str, rest: str) -> tuple[str, list[str]]:
    """In "remind me of that", it is the rest of the message, or else the last thing that the operator told."""
    if stems_of(task := _JOINT.sub("", rest).strip(" ,.-")):
        return task, []
    if call.words in whole and (others := whole.replace(call.words, "").strip()):
        return others, []
    points = re.search(r"\b(?:that|this|it)\b", f"{rest} {call.words}", re.IGNORECASE)
    told = [said for said in call.said_before()[:2] if points and not said.payload.asks]
    return (told[0].payload.text, [told[0].id]) if told else ("", [])


def _bare(text: str) -> str:
    return _COURTESY.sub("", " ".join(REMINDING.sub(" ", _COURTESY.sub("", text.strip()), count=1).split()))


def _as_a_time(text: str) -> str:
    """Asked when, "5" is five o'clock and "20 minutes" is from now."""
    words = re.sub(r"^(?:how|what) about ", "", _bare(text), flags=re.IGNORECASE)
    if re.fullmatch(r"(?:\d+|an?|half an) (?:min(?:ute)?|hour|day|week)s?", words):
        return f"in {words}"
    return f"at {words}" if re.fullmatch(r"\d\d?(?:[:.]\d\d)?", words) else words


def _timeless(text: str, now: datetime) -> str:
    for when in find_times(text, now)[:1]:
        text = re.sub(r"\b(?:on|at|by) $", "", text[: when.span.start]) + text[when.span.stop :].lstrip()
    return text.strip()
