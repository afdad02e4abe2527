/** The file index, for the person: `@` completion, `/fff-health` and `/fff-rescan`. */

import { basename } from "node:path";
import type { AutocompleteItem, AutocompleteProvider } from "@earendil-works/pi-tui";
import { counted, rowsOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import type { Index, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

const MAX_FILES = 20;
const MAX_FOLDERS = 3;
const MENTION = /(?<=^|[\s"'=([{<`，。、：；！？（])@(?:"([^"]*)|([^\s"'，。、：；！？）]*))$/;
// A folder is being browsed, or a path leads outside. Pi lists those itself.
const FOR_PI = /^$|\/$|^(\/|~|\.\.?(\/|$))/;
const NEEDS_QUOTES = /[^\p{L}\p{M}\p{N}_./@+$()[\]:-]/u;
const FRESHNESS: Record<string, string> = {
  inotify: "Changes are noticed as they happen.",
  "watchfiles+stat": "Changes are watched, and every search also checks every file.",
  stat: "Changes are not watched, so every search checks every file.",
};

export function addFiles(hub: Hub): void {
  hub.onStart(({ session }, { ui }) => ui.addAutocompleteProvider((builtIn) => withFind(builtIn, session)));

  hub.addCommand("fff-health", {
    description: "Show the state of the file index",
    forms: {
      async ""(_, { session }) {
        const { index, root } = await session.ask<Required<Status>>("pillion/status", { housekeeping: true });
        return `Workspace: ${root}\n${describe(index)}`;
      },
    },
  });
  hub.addCommand("fff-rescan", {
    description: "Check every file against the index",
    forms: {
      async ""(_, { session }, { ui }) {
        ui.setWidget("pillion-rescan", ["Checking every file…"]);
        const { changed, index } = await session
          .ask<{ changed: number; index: Index }>("pillion/rescan", { housekeeping: true })
          .finally(() => ui.setWidget("pillion-rescan", undefined));
        return `Rescanned: ${counted(changed, "file")} had changed unnoticed.\n${describe(index)}`;
      },
    },
  });
}

function describe({ state, files, pending, bytes, freshness, problem, definitions }: Index): string {
  const toGo = (count: number) => (count ? `, ${count.toLocaleString("en")} to go` : "");
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
  const rows = [
    state === "off" ? "Index: off." : `Index: ${state}, ${counted(files, "file")}${toGo(pending)}, ${size}.`,
    definitions && `Definitions: ${counted(definitions.files, "file")}${toGo(definitions.pending)}.`,
    FRESHNESS[freshness],
    problem && `Problem: ${problem}`,
  ];
  return rows.filter(Boolean).join("\n");
}

/** Pi's own completion answers whatever `find` does not. */
function withFind(builtIn: AutocompleteProvider, session: Session): AutocompleteProvider {
  return {
    async getSuggestions(lines, line, column, options) {
      const [prefix, quoted, plain] = MENTION.exec(lines[line]?.slice(0, column) ?? "") ?? [];
      const query = quoted ?? plain ?? "";
      const paths = FOR_PI.test(query) ? [] : await found(session, query, options.signal).catch(() => []);
      if (!prefix || !paths.length) return builtIn.getSuggestions(lines, line, column, options);
      return { prefix, items: paths.map((path) => itemFor(path, quoted !== undefined)) };
    },
    applyCompletion: (...given) => builtIn.applyCompletion(...given),
    shouldTriggerFileCompletion: (...given) => builtIn.shouldTriggerFileCompletion?.(...given) ?? true,
  };
}

/** The files, and those of their folders whose names begin as the query ends. */
async function found(session: Session, query: string, signal: AbortSignal): Promise<string[]> {
  const params = { query, limit: MAX_FILES, housekeeping: true };
  const { files } = await session.ask<{ files: { path: string; line?: number }[] }>("pillion/find", params, signal);
  // The editor would send a name's control characters to the terminal.
  const paths = files
    .map(({ path, line }) => (line ? `${path}:${line}` : path))
    .filter((path) => rowsOf(path)[0] === path);
  const isBegun = (path: string) => basename(path).toLowerCase().startsWith(basename(query).toLowerCase());
  const folders = paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)));
  const begun = [...new Set(folders.filter(isBegun))].slice(0, MAX_FOLDERS);
  return paths[0] && isBegun(paths[0]) ? [paths[0], ...begun, ...paths.slice(1)] : [...begun, ...paths];
}

function itemFor(path: string, isQuoted: boolean): AutocompleteItem {
  const value = isQuoted || NEEDS_QUOTES.test(path) ? `@"${path}"` : `@${path}`;
  return { value, label: basename(path) + (path.endsWith("/") ? "/" : ""), description: path };
}
