/** The parts of Pillion's protocol that this client reads. */

export type Params = Record<string, unknown>;

/** The lines of one revision of a file that a reply has shown. */
export type Shown = { path: string; tag: string; ranges: [first: number, last: number][] };

/** An entry of `pillion/tools`. */
export interface Declaration {
  name: string;
  method: string;
  group: string;
  description: string;
  schema: { properties: Record<string, { default?: unknown }> };
  readOnly: boolean;
  readOnlyActions: string[];
  forModels: boolean;
}

/** A tool's reply. Which of the optional fields it has depends on the tool. */
export interface Result {
  text: string;
  shown?: Shown[];
  files?: { path: string; movedFrom?: string | null }[];
  diff?: string;
  commit?: number | null;
  lineCount?: number;
  unsaved?: boolean;
  path?: string;
  image?: { mimeType: string; data: string };
}

/** A folder in the map of a repository. */
export type Part = { path: string; files: number; lines: number };

/** A call from one definition to another. */
export type Edge = { certain: boolean };

/** The result of `explore`. */
export interface Explored extends Result {
  mode: "question" | "symbol" | "map";
  results: { path: string; line: number; name: string; score: number }[];
  parts?: Part[];
  callers?: Edge[];
  callees?: Edge[];
  tests?: Edge[];
  pending: number;
}

/** The state of the file index. */
export interface Index {
  state: string;
  files: number;
  pending: number;
  bytes: number;
  freshness: string;
  problem: string | null;
  definitions?: { files: number; pending: number };
}

/** The result of `status`. */
export interface Status {
  root: string;
  readFolders?: string[];
  version: string;
  clients: number;
  gates: boolean;
  index?: Index;
  servers: { name: string }[];
  notices: string[];
}

/** What a session adds to each prompt, and shows of its work. */
export interface Briefing {
  sections: { policy: string; language: string; todos: string; ledger: string; memories: string };
  mode: string;
  intensity: string;
  todos: { id: number; text: string; status: string }[] | null;
  todosProblem?: string;
}

/** The params of `pillion/didLog`. */
export interface Logged {
  name: string;
  session: string;
  data: Params;
}

/** The `data` of an error reply. */
export interface RefusalData {
  reason?: string;
  boundary?: string;
  paths?: string[];
  retry?: string;
  uncertain?: string[];
  shown?: Shown[];
}

/** An error reply, or the lack of any. */
export class Refusal extends Error {
  readonly data: RefusalData;

  constructor(message: string, data: RefusalData = {}) {
    super(message);
    this.data = data;
  }

  /** A model sees only text, so the data that the message refers to is spelled out. */
  get text(): string {
    const { reason, uncertain, retry } = this.data;
    const rows = [reason ? `${reason}: ${this.message}` : this.message];
    if (uncertain?.length) rows.push(`data.uncertain: ${uncertain.join(", ")}`);
    if (retry) rows.push("data.retry:", retry);
    return rows.join("\n");
  }
}
