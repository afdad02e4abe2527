/** How calls and results look in the terminal. Arguments may be half streamed, and results may be Pi's own. */

import { renderDiff, type Theme, type ToolRenderers } from "@earendil-works/pi-coding-agent";
import { type Component, Text, truncateToWidth } from "@earendil-works/pi-tui";
import { counted, oneLine, printable, rowsOf, textOf } from "../base/wording.ts";
import type { ToolResult } from "../hub/call.ts";
import type { Params } from "../link/protocol.ts";
import { recordOf } from "./results.ts";

const TEXT_ROWS = 6;
const DIFF_ROWS = 24;
const MAX_ARGUMENT = 200;
// Pi draws a transcript again before a reload has registered any tool.
export const DRAWN_EARLY = /^(read|edit|write|grep|find|multi_grep|replace|move|explore|outline|undo|lsp|history|diff)$/;
const HEADER = /^\[(.*)#[0-9A-Fa-f]{16}\]/;
// In the order in which they are shown, before any other argument.
const SUBJECTS = [
  "action", "pattern", "patterns", "query", "path", "paths", "source", "sources", "target", "id", "name", "task", "prompt",
];
const BODIES = ["input", "content", "old", "new", "image"];

export function renderers(name: string): ToolRenderers {
  return {
    renderCall: (args, theme) => new Text(title(name, (args ?? {}) as Params, theme), 0, 0),
    renderResult(result, { expanded }, theme, context) {
      const { diff } = (result.details ?? {}) as { diff?: unknown };
      const hasDiff = typeof diff === "string" && !context.isError;
      const rows = hasDiff ? diffRows(diff) : textRows(name, result, expanded, context.isError, theme);
      const notes = hasDiff ? notesOf(result).map((note) => theme.fg("warning", note)) : [];
      const isEdit = hasDiff && (/^ /m.test(diff) || (/^-/m.test(diff) && /^\+/m.test(diff)));
      const room = expanded ? rows.length : isEdit ? DIFF_ROWS : TEXT_ROWS;
      const shown = rows.length > room + 1 ? rows.slice(0, room) : rows;
      if (shown !== rows) {
        const hint = context.keyHint("app.tools.expand", "to expand");
        shown.push(`${theme.fg("muted", `… ${counted(rows.length - room, "more row")},`)} ${hint}`);
      }
      // What a person must not miss wraps. Rows of code are cut to the width, until they are expanded.
      const wraps = (index: number) => expanded || index >= shown.length || (context.isError && index === 0);
      return laidOut([...shown, ...notes], wraps);
    },
  };
}

function title(name: string, args: Params, theme: Theme): string {
  const plain = (value: unknown) =>
    typeof value === "object" ? String((value as Params | null)?.id ?? JSON.stringify(value)) : `${value}`;
  const spelled = (value: unknown) =>
    truncateToWidth(oneLine([value].flat().map(plain).join(" | ")), MAX_ARGUMENT, "…");
  const subjects = SUBJECTS.filter((key) => args[key] != null).map((key) => spelled(args[key]));
  if (typeof args.input === "string") {
    const paths = args.input.split("\n").flatMap((row) => (HEADER.exec(row) ?? /^\[(.+)\]$/.exec(row))?.[1] ?? []);
    subjects.push(spelled([...new Set(paths)].join(", ")));
  }
  const options = Object.entries(args)
    .filter(([key, value]) => value != null && value !== false && ![...SUBJECTS, ...BODIES].includes(key))
    .map(([key, value]) => spelled(value === true ? key : `${key}=${spelled(value)}`));
  return [
    theme.fg("toolTitle", theme.bold(name)),
    ...subjects.map((subject) => theme.fg("accent", subject)),
    ...options.map((option) => theme.fg("muted", option)),
  ].join(" ");
}

function diffRows(diff: string): string[] {
  return renderDiff(printable(diff)).split("\n");
}

function textRows(name: string, result: ToolResult, expanded: boolean, isError: boolean, theme: Theme): string[] {
  const rows = rowsOf(textOf(result));
  const { lineCount, unsaved, digest } = recordOf(result.details) ?? {};
  if (digest?.length && !expanded) {
    const coloured = (colour: "accent" | "muted", text: string) => text && theme.fg(colour, oneLine(text));
    return digest.map(([subject, detail]) => `${coloured("accent", subject)} ${coloured("muted", detail)}`.trimStart());
  }
  if (name === "read" && !expanded && lineCount !== undefined) {
    const count = rows.filter((row) => /^\d+:/.test(row)).length;
    const extent = count === lineCount ? counted(count, "line") : `${count} of ${counted(lineCount, "line")}`;
    return [theme.fg("muted", extent) + (unsaved ? theme.fg("warning", ", unsaved in an editor") : "")];
  }
  return rows.map((row, index) => {
    const path = HEADER.exec(row)?.[1];
    if (path !== undefined) return theme.fg("accent", expanded ? row : path);
    const [, number = "", rest = row] = /^(\d+:)(.*)/s.exec(row) ?? [];
    return theme.fg("dim", number) + theme.fg(isError && index === 0 ? "error" : "toolOutput", rest);
  });
}

/** What a change's reply says beyond its diff: warnings, diagnostics, an unsaved buffer. */
function notesOf(result: ToolResult): string[] {
  const record = recordOf(result.details);
  if (!record) return [];
  const rows = rowsOf(textOf(result));
  if (!record.changed) return rows.filter((row) => /^(Dry run|Warning|Imports may be left):/.test(row));
  const isRoutine = /^(\d+:|-|…|\[Commit \d+|\[Rows from |(Wrote|Created|Moved) |$)/;
  return rows.filter((row) => !HEADER.test(row) && !isRoutine.test(row));
}

function laidOut(rows: string[], wraps: (index: number) => boolean): Component {
  let last: { width: number; lines: string[] } | undefined;
  const linesAt = (width: number) =>
    rows.flatMap((row, index) =>
      wraps(index) ? new Text(row, 0, 0).render(width) : truncateToWidth(row, width, "…"),
    );
  return {
    render: (width) => (last = last?.width === width ? last : { width, lines: linesAt(width) }).lines,
    invalidate: () => (last = undefined),
  };
}
