"""The gate claims nothing about definitions in a file that it did not parse."""


def test_removals_in_a_file_beyond_the_limits_are_said_to_be_unknown(gated, name):
    gated.write({"big.py": "def test_it(): ...\n" + "# padding\n" * 450_000})
    agent = gated.client(session=name)
    agent.edit("big.py", "CUT 1")
    warnings = agent.call("structuralGate")["warnings"]
    assert [each for each in warnings if "not looked for in big.py" in each]
