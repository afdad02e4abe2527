"""How names are spelled for the outside. Front ends import this, so it needs nothing."""

# The session of every shell that names none.
SHARED_SESSION = "cli"


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)
