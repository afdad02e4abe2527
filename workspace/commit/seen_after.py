"""What a session still knows of a file after its own change."""

from ...hashline.ranges import Ranges
from ..call import Call
from .change import Change


def carry_over(call: Call, change: Change) -> None:
    """Seen lines that kept their number stay seen. Those that moved do not."""
    before, after, session = change.before, change.document, call.session
    if after is None:
        return
    line_map = change.line_map
    if before.text:
        seen = session.seen(before.path, before.text.tag) or Ranges()
        unmoved = line_map.unmoved(len(before.text.lines)) & Ranges([(1, len(after.lines))])
        call.rows.mark_seen(change.path, after.tag, seen & unmoved)
    # If others changed the file since the session knew it, its own edit does not make it know the rest.
    known = session.known_tag(before.path)
    up_to_date = before.text is None or known in (None, before.text.tag)
    session.know(change.path, after.tag if up_to_date or known is None else known, (after.tag, line_map))
