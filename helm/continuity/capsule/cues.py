"""Turns of phrase that show what a remark does."""

import re


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"(?<!\[)'", "['’]", pattern), re.IGNORECASE)


NARRATES = _cue(
    r"^(?:(?:now|first|next|then|also|and|so),? )*(?:let me(?! know)|let's|i'll|i will|i need to|i'm going to|i should)\b"
    r"|^now (?:\w+ the|i (?:see|understand|have))\b"
)
RETRACTS = _cue(
    r"\bi (?:was|am|'m) (?:\w+ )?(?:wrong|mistaken|being \w+)|\b(?:my|was an?) (?:mistake|bad|error)\b|\bthat was wrong"
    r"|\bi (?:mis\w+|over(?:looked|s\w+|complicated)|forgot|assumed|stand corrected|should have)"
)
CONCEDES = _cue(
    r"you(?:'re| are| were) (?:\w+ )?(?:right|correct)|\bi(?:'m| am) not (?:sure|certain)|\b(?:my|i) apologi"
    rf"|^(?:oops|sorry|good catch|correction)\b|{RETRACTS.pattern}"
)
REPORTS = _cue(
    r"^(?:done|fixed|added|updated|removed|created|implemented|committed|pushed|merged|changed|replaced|reverted|renamed|sent|booked)\b"
    r"|\b(?:i've|i have|has been|have been) (?:\w+ly |now |also )?(?:\w+ed|made|written|set|sent|built|done|put)\b"
    r"|\btests? (?:now )?pass|\bi did\b(?! not)|\b(?:is|are|'s) (?:done|finished|written|enabled|fixed|booked|sent)\b"
    r"|\b(?:is|are) now\b|\bnow (?:has|have|uses|works)\b"
)
EXPLAINS = _cue(
    r"\b(?:because|since|so that|root cause|caused?|the (?:\w+ )?(?:issue|problem|bug|fix|reason|culprit)|that's why|which means"
    r"|instead of|rather than|trade-?off|turns out|otherwise|recommend\w*|workaround)\b"
)
KILLS = _cue(
    r"\b(?:rule[sd] out|(?:did|does|wo)n't (?:work|help|matter)|reverted|rolled back"
    r"|dead end|red herring|(?:not|n't) the (?:cause|culprit|problem))\b"
)
OWED = _cue(
    r"\b(?:still (?:needs?|to do|open|outstanding|pending|unknown|unresolved)|not yet|todo(?=:)|follow[- ]up|open question|unresolved"
    r"|(?:have|has|is)n't (?:\w+ ){1,6}yet|still (?:has|have)n't|next steps?|remains? to|come back to|for later|separate (?:pr|ticket|issue))\b"
)
SUGGESTS = _cue(r"\bi(?:'d| would)? (?:suggest|recommend)")
PROPOSES = _cue(rf"\bthe fix\b.{{0,30}}(?:\bis\b|would|:)|\bwe (?:need to|should)\b|{SUGGESTS.pattern}")
BINDS = _cue(r"\b(?:never|always|must|make sure|do not|don't (?!know|think|see|understand|remember))\b")
DECLINES = _cue(r"^(?:no+|nope|nah|not|don't|leave|skip|neither)\b")
