/** Keeping Pillion's record of seen lines equal to what is really in the model's context. */

import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded } from "../base/guarded.ts";
import { textOf } from "../base/wording.ts";
import type { Shown } from "../link/protocol.ts";
import { headerOf, linesOf, Seen } from "../link/seen.ts";
import type { Session } from "../link/session.ts";
import { recordOf } from "./results.ts";

const MAX_NESTED_CALLS = 1000;

export function followContext(pi: ExtensionAPI, currentSession: () => Session | undefined): void {
  // What tools showed to a script, by the script's call. It counts as far as the script printed it.
  const nested: { parent: string; shown: Shown[] }[] = [];

  const restore = (messages: AgentMessage[], ctx: ExtensionContext) => {
    const shownBy = (id: string) => nested.filter(({ parent }) => parent === id).flatMap(({ shown }) => shown);
    currentSession()?.restore(stillSeen(messages, shownBy), () => revisionsOnBranch(ctx));
  };
  const restoreFromBranch = guarded((_: unknown, ctx) =>
    restore(ctx.sessionManager.buildSessionProjection().messages, ctx),
  );
  pi.on("session_start", restoreFromBranch);
  pi.on("session_tree", restoreFromBranch);
  pi.on("session_compact", restoreFromBranch);
  // Other extensions may drop or shorten results on their way to the model. This event follows them.
  pi.on(
    "context_with_system",
    guarded((event, ctx) => restore(event.messages, ctx)),
  );
  pi.on(
    "tool_result",
    guarded(({ parentToolCallId: parent, details }) => {
      const shown = recordOf(details)?.shown;
      if (parent && shown && nested.push({ parent, shown }) > MAX_NESTED_CALLS) nested.shift();
    }),
  );
  // Pi's summary lists the files that were changed by each call's `path`, which a patch lacks.
  pi.on(
    "session_before_compact",
    guarded(({ preparation: { messagesToSummarize, turnPrefixMessages, fileOps } }) => {
      for (const message of [...messagesToSummarize, ...turnPrefixMessages]) {
        const changed = message.role === "toolResult" ? recordOf(message.details)?.changed : undefined;
        for (const { path } of changed ?? []) fileOps.edited.add(path);
      }
    }),
  );
}

/**
 * A reply's `shown` holds the rows that it printed, and lines that it only vouches for: those of a
 * write, and those that an edit left in place. The latter count only while their rows are in view too.
 */
function stillSeen(messages: AgentMessage[], shownToScript: (toolCallId: string) => Shown[]): Seen {
  const seen = new Seen();
  const linesByHeader = new Map<string, Set<number>>();
  const latestByPath = new Map<string, Set<number>>();
  for (const message of messages) {
    if (message.role !== "toolResult") continue;
    const record = recordOf(message.details);
    const shown = record?.shown ?? shownToScript(message.toolCallId);
    if (!shown.length) continue;
    const printed = printedRows(textOf(message));
    for (const entry of shown) {
      const rows = printed.get(headerOf(entry));
      if (!rows) continue;
      const change = record?.changed?.find(({ path }) => path === entry.path);
      const before = latestByPath.get(change?.movedFrom ?? entry.path);
      const isWritten = message.toolName === "write" && !message.isError;
      const counts = (line: number) => isWritten || rows.has(line) || (change && before?.has(line));
      const kept = [...linesOf(entry)].filter(counts);
      const lines = linesByHeader.get(headerOf(entry)) ?? new Set<number>();
      for (const line of kept) lines.add(line);
      linesByHeader.set(headerOf(entry), lines);
      latestByPath.set(entry.path, lines);
      seen.add([{ ...entry, ranges: kept.map((line) => [line, line]) }]);
    }
  }
  return seen;
}

/** The numbers of the rows under each header. */
function printedRows(text: string): Map<string, Set<number>> {
  const sections = new Map<string, Set<number>>();
  let rows: Set<number> | undefined;
  for (const [, number, header] of text.matchAll(/(?:^|\n)(?:(\d+):|(\[[^\n]*#[0-9A-F]{16}\]))/g)) {
    if (header) sections.set(header, (rows = sections.get(header) ?? new Set()));
    else rows?.add(Number(number));
  }
  return sections;
}

/** With its rows gone, the model still knows of a revision: a write over a later one must stay stale. */
function revisionsOnBranch(ctx: ExtensionContext): Shown[] {
  return ctx.sessionManager.getBranch().flatMap((entry) => {
    if (entry.type !== "message" || entry.message.role !== "toolResult") return [];
    return (recordOf(entry.message.details)?.shown ?? []).map(({ path, tag }) => ({ path, tag, ranges: [] }));
  });
}
