/** Git's unified diff in the form that Pi colours: a sign, a line number and the line. */

const MAX_ROWS = 1000;
const WIDEST_ROW = 500;

/** `spell` turns a path from the root into a name. `isNamed` says that the call itself names its file. */
export function numberedDiff(unified: string, spell: (path: string) => string, isNamed: boolean): string {
  const files = unified.split(/(?<=^|\n)diff --git /).slice(1);
  const rows = files.flatMap((file) => fileRows(file, spell, isNamed && files.length === 1));
  const cut = rows.length > MAX_ROWS ? [`… ${rows.length - MAX_ROWS} more rows`] : [];
  return [...rows.slice(0, MAX_ROWS), ...cut].join("\n");
}

function fileRows(file: string, spell: (path: string) => string, isNamed: boolean): string[] {
  const [head = "", ...hunks] = file.split("\n@@ ");
  const from = /\nrename from (.*)/.exec(head)?.[1];
  const name = /\nrename to (.*)/.exec(head)?.[1] ?? /^.* "?b\/(.*?)"?\n/.exec(`${head}\n`)?.[1] ?? "";
  const rows = from ? [`${spell(from)} → ${spell(name)}`] : isNamed ? [] : [spell(name)];
  if (head.includes("\nGIT binary patch")) rows.push("(not UTF-8, so there is no diff to show)");
  const width = String(Math.max(0, ...hunks.slice(-1).map(lastLine))).length;
  for (const [index, hunk] of hunks.entries()) {
    let [before, after] = starts(hunk);
    if (index) rows.push(` ${" ".repeat(width)} …`);
    for (const line of hunk.split("\n").slice(1)) {
      const sign = line.charAt(0);
      if (sign !== " " && sign !== "-" && sign !== "+") continue;
      const number = String(sign === "-" ? before : after).padStart(width);
      const text = line.length > WIDEST_ROW ? `${line.slice(1, WIDEST_ROW)}…` : line.slice(1).replace(/\r$/, "");
      rows.push(`${sign}${number} ${text}`);
      if (sign !== "+") before++;
      if (sign !== "-") after++;
    }
  }
  return rows;
}

function starts(hunk: string): [before: number, after: number] {
  const [, before, after] = /^-(\d+)\S* \+(\d+)/.exec(hunk) ?? [];
  return [Number(before), Number(after)];
}

function lastLine(hunk: string): number {
  const ranges = [...hunk.slice(0, hunk.indexOf("@@")).matchAll(/(\d+)(?:,(\d+))?/g)];
  return Math.max(...ranges.map(([, start, count = "1"]) => Number(start) + Number(count) - 1));
}
