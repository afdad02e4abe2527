"""Rules about diagnostics that need no server."""

import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from pillion.base.errors import Refusal
from pillion.base.waiting import Timeout
from pillion.handlers.replies.lsp import late_fields
from pillion.indexers.languages.tables import c, go
from pillion.proxy.diagnostics.breakage import _timeout_of
from pillion.proxy.diagnostics.comparison import extended
from pillion.proxy.diagnostics.fetching import Diagnostic
from pillion.proxy.diagnostics.report import DiagnosticsReport, timeout_with_deadline


def test_whether_clangd_has_a_fix_makes_no_other_diagnostic():
    def gist(message):
        return Diagnostic("a.cc", 1, "error", message, "undeclared", "f();").gist

    assert gist("No 'f'") == gist("No 'f' (fix available)") == gist("No 'f' (fixes available)") != gist("No 'g'")


@pytest.mark.parametrize(("table", "seconds"), [(c, 300), (go, 30)])
def test_a_server_that_compiles_each_file_gets_longer_for_a_full_check(table, seconds):
    detection = SimpleNamespace(launches=[SimpleNamespace(kind=table.SERVERS[0])])
    assert _timeout_of(detection, Timeout(30)).seconds == seconds


@pytest.mark.parametrize(("reply", "notes"), [({}, 1), ({"diagnostics": {}}, 0)])
def test_late_doubts_are_not_noted_in_a_reply_that_has_its_own(reply, notes):
    report, call = DiagnosticsReport("unconfirmed", reasons=["it gives no final word"]), Mock()
    fields = late_fields(Mock(**{"diagnostics.late.return_value": report}), Mock(for_models=True), call, reply)
    assert (call.note.call_count, [each["state"] for each in fields.values()]) == (notes, ["unconfirmed"])


def test_the_order_of_a_files_importers_makes_no_other_diagnostic():
    because = "File 'a.ts' is not listed. The file is in the program because: Imported via 'a' from file"
    one, other = (Diagnostic("b.ts", 1, "error", f"{because} '{name}'", "6307", "") for name in ("b.ts", "c.ts"))
    assert one.gist == other.gist


def test_no_extension_outlasts_the_deadline_of_the_whole_check():
    timeout = timeout_with_deadline(Mock(**{"settings.lsp.timeout_seconds": 0.001}))
    with pytest.raises(Refusal) as refused:
        extended(timeout).until(time.sleep, 60)
    assert refused.value.reason == "limit"
