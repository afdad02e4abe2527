"""`rlm_parse_json` and `rlm_cost`. Those that need Pi are in tests/real/pi."""

import json
import os
import pty
import subprocess
from pathlib import Path

from support.client import PILLION, TIMEOUT_SECONDS

PARSE, COST = (Path(PILLION).with_name(name) for name in ("rlm_parse_json", "rlm_cost"))


def delta(text, kind="text_delta"):
    return json.dumps({"type": "message_update", "assistantMessageEvent": {"type": kind, "delta": text}}).encode()


def end(text, dollars=0.25):
    usage = {"input": 10, "output": 2, "cacheRead": 1, "cacheWrite": 0, "cost": {"total": dollars}}
    message = {"role": "assistant", "provider": "a", "model": "b", "stopReason": "stop", "usage": usage}
    return json.dumps(
        {"type": "message_end", "message": message | {"content": [{"type": "text", "text": text}]}}
    ).encode()


def test_text_is_printed_broken_lines_are_skipped_and_totals_go_to_descriptor_3(tmp_path):
    broken = [
        b"{",
        b"\xff\xfe",
        b"",
        b"[" * 100_000,
        b"7",
        b'{"type": "message_end", "message": {"role": "assistant"}}',
    ]
    broken += [end("", float("nan")), end("", "much"), delta(7), delta("Hmm", "thinking_delta")]
    lines = [
        b"\xef\xbb\xbf" + delta("Hé"),
        *broken[:6],
        delta("llo"),
        end("Héllo"),
        *broken[6:],
        end("Whole"),
        delta("Cut"),
    ]
    for redirection in ("3> totals", "3>&-"):
        command = ["sh", "-c", f'"$0" {redirection}', PARSE]
        done = subprocess.run(command, cwd=tmp_path, input=b"\r\n".join(lines), capture_output=True)
        assert (done.returncode, done.stdout.decode(), done.stderr) == (0, "Héllo\nWhole\nCut\n", b"")
    assert json.loads((tmp_path / "totals").read_text()) == {"cost": 0.5, "tokens": 26}
    assert subprocess.run([PARSE, "extra"], stdin=subprocess.DEVNULL, capture_output=True).returncode == 2


def test_text_is_printed_before_the_stream_ends():
    with subprocess.Popen([PARSE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(delta("A") + b"\n")
        assert process.stdout.read(1) == b"A"
        process.communicate(timeout=TIMEOUT_SECONDS)


def test_the_cost_is_the_amount_alone_when_piped(folder):
    def cost(*words, stdout=subprocess.PIPE):
        return subprocess.run([COST, *words], cwd=folder.root, env=folder.env | {"RLM_TRACE_ID": "new"}, stdout=stdout)

    assert (cost().stdout, json.loads(cost("--json").stdout)["calls"]) == (b"$0.000000\n", 0)
    assert (cost("nosuchjob").returncode, cost("a", "b").returncode) == (1, 2)
    ours, theirs = pty.openpty()
    cost(stdout=theirs)
    assert os.read(ours, 100).startswith(b"$0.0000 for 0 calls")
    os.close(ours)
    os.close(theirs)
