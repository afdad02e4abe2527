/** Line numbers per file and tag, oldest revision first. */

import type { Shown } from "./protocol.ts";

export function* linesOf({ ranges }: Shown): Generator<number> {
  for (const [first, last] of ranges) for (let line = first; line <= last; line++) yield line;
}

export function headerOf({ path, tag }: Shown): string {
  return `[${path}#${tag}]`;
}

/** The lines that the model has been shown. */
export class Seen {
  private readonly revisions = new Map<string, Shown>();

  add(entries: Shown[]): void {
    for (const entry of entries) {
      const header = headerOf(entry);
      const ranges = [...(this.revisions.get(header)?.ranges ?? []), ...entry.ranges];
      this.revisions.delete(header);
      this.revisions.set(header, { path: entry.path, tag: entry.tag, ranges: merged(ranges) });
    }
  }

  entries(): Shown[] {
    return [...this.revisions.values()];
  }

  hasSameLines(other: Seen): boolean {
    const lines = (seen: Seen, header: string) => String(seen.revisions.get(header)?.ranges ?? []);
    const headers = [...this.revisions.keys(), ...other.revisions.keys()];
    return headers.every((header) => lines(this, header) === lines(other, header));
  }
}

function merged(ranges: Shown["ranges"]): Shown["ranges"] {
  const runs: Shown["ranges"] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const run = runs.at(-1);
    if (run && first <= run[1] + 1) run[1] = Math.max(run[1], last);
    else runs.push([first, last]);
  }
  return runs;
}
