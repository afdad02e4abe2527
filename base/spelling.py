"""How names are spelled for the outside. Front ends import this, so it needs nothing."""

# The session of every shell that names none.
SHARED_SESSION = "cli"


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def sub_agent_of(conversation: str, name: str) -> str:
    """The name of a sub-agent's session."""
    return f"{conversation} > {name}"


def conversation_of(session: str) -> str:
    return session.partition(" > ")[0]


# What a refusal advises for a stale patch that can be renumbered. The command line puts its flags in their place.
RESEND_ADVICE = "send the renumbered one in `data.retry`"
RETRY_ADVICE = f"call edit with `retry: true`, or {RESEND_ADVICE}"
