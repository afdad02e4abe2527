/** The part of Pillion's protocol that this client speaks. docs/protocol.md specifies it. */

import { NotificationType, RequestType } from "vscode-languageserver-protocol/node";

export interface BufferState {
  uri: string;
  version: number;
  modified: boolean;
}

export type ChangeKind = "changed" | "created" | "removed" | "moved";

export interface CommittedFile {
  uri: string;
  kind: ChangeKind;
  movedFrom: string | null;
  tag: string | null;
  unsaved: boolean;
  changed: [first: number, last: number][];
}

export interface CommitNotice {
  id: number;
  session: string;
  tool: string;
  files: CommittedFile[];
}

export interface HistoryFile {
  path: string;
  kind: ChangeKind;
  movedFrom: string | null;
}

export interface HistoryEntry {
  id: number;
  session: string;
  tool: string;
  time: string;
  undoes: number | null;
  undoneBy: number | null;
  files: HistoryFile[];
}

export interface NetFile extends HistoryFile {
  added: number;
  removed: number;
  revertible: boolean;
}

export interface Session {
  name: string;
  verdict: string | null;
  revoked: string[];
  unmet: { what: string }[];
  doubts: string[];
  todos: { id: number; text: string; status: "pending" | "in_progress" | "done" | "blocked" }[] | null;
  todosProblem?: string;
}

export interface Logged {
  name: string;
  data: Record<string, unknown>;
}

export const EVENTS = ["quest", "verdict", "todo", "route", "commit", "save", "agent_end"];

export type GrepMode = "literal" | "regex" | "fuzzy";

export interface Match {
  path: string;
  line: number;
  /** In a notebook, the line of its JSON. */
  storedLine?: number;
  /** The line, or from `offset` on if it is very long. */
  text: string;
  offset?: number;
  /** In code points of the whole line. */
  ranges: [start: number, end: number][];
}

export interface Listing {
  limit: number;
  cursor?: string;
  includeIgnored: boolean;
}

function tool<Params, Result>(name: string) {
  return new RequestType<Params, Result & { text: string }, unknown>(`pillion/${name}`);
}

export const flush = new RequestType<object, { buffers: BufferState[] }, void>("pillion/flush");
export const didChangeModified = new NotificationType<BufferState>("pillion/didChangeModified");
export const didChangeWithheld = new NotificationType<{ uris: string[] }>("pillion/didChangeWithheld");
export const didCommit = new NotificationType<CommitNotice>("pillion/didCommit");
export const didLog = new NotificationType<Logged>("pillion/didLog");

export const sessions = tool<{ housekeeping: true }, { sessions: Session[] }>("sessions");
export const status = tool<object, { root: string }>("status");
export const read = tool<{ path: string; offset: number; limit: number; raw: boolean }, object>("read");
export const history = tool<{ limit: number }, { commits: HistoryEntry[] }>("history");
export const commitDiff = tool<{ id: number }, { diff: string }>("history");
export const commitTexts = tool<{ id: number; path: string }, { before: string | null; after: string | null }>(
  "history",
);
export const undo = tool<{ id: number }, object>("undo");
export const revert = tool<{ path: string; of: string }, object>("undo");
export const netChange = tool<
  { of: string; path?: string },
  { files: NetFile[]; before?: string | null; after?: string | null }
>("diff");
export const find = tool<
  Listing & { query: string },
  { files: { path: string }[]; line: number | null; cursor: string | null }
>("find");
export const grep = tool<
  Listing & { pattern: string; mode: GrepMode; constraints: string },
  { matches: Match[]; cursor: string | null; partial: boolean }
>("grep");
