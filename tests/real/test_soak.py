from support.soak import DEEDS, Soak


def test_twenty_clients_lose_no_edit_and_get_every_answer(project):
    soak = Soak(project)
    soak.run(15)
    assert [deed for deed in DEEDS if not soak.counts[deed]] == []
