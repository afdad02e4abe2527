/** The part of Pillion's protocol that this client speaks. docs/protocol.md specifies it. */

"use strict";

/** @import * as lsp from "vscode-languageserver-protocol" */
/** @import { Method } from "./connection" */

/**
 * @typedef {object} BufferState
 * @property {string} uri
 * @property {number} version
 * @property {boolean} modified
 */

/** @typedef {"changed" | "created" | "removed" | "moved"} ChangeKind */

/**
 * @typedef {object} CommittedFile
 * @property {string} uri
 * @property {ChangeKind} kind
 * @property {string | null} movedFrom
 * @property {string | null} tag
 * @property {boolean} unsaved
 * @property {[first: number, last: number][]} changed
 */

/**
 * @typedef {object} CommitNotice
 * @property {number} id
 * @property {string} session
 * @property {string} tool
 * @property {CommittedFile[]} files
 */

/**
 * @typedef {object} HistoryFile
 * @property {string} path
 * @property {ChangeKind} kind
 * @property {string | null} movedFrom
 */

/**
 * @typedef {object} HistoryEntry
 * @property {number} id
 * @property {string} session
 * @property {string} tool
 * @property {string} time
 * @property {number | null} undoes
 * @property {number | null} undoneBy
 * @property {HistoryFile[]} files
 */

/** @typedef {HistoryFile & { added: number; removed: number; revertible: boolean }} NetFile */

/**
 * @typedef {object} Session
 * @property {string} name
 * @property {string} title
 * @property {boolean} live
 * @property {string | null} verdict
 * @property {boolean} outdated
 * @property {string[]} revoked
 * @property {{ what: string }[]} unmet
 * @property {string[]} doubts
 * @property {{ id: number; text: string; status: "pending" | "in_progress" | "done" | "blocked" }[] | null} todos
 * @property {string} [todosProblem]
 */

/**
 * @typedef {object} Group
 * @property {string} group
 * @property {string} title
 * @property {string} status
 * @property {string} progress
 * @property {{ title: string; status: string; progress: string }[]} lanes
 */

/**
 * @typedef {object} Logged
 * @property {string} name
 * @property {Record<string, unknown>} data
 */

/** The session of the person's own changes, such as an undo. */
exports.SESSION = "vscode";

exports.EVENTS = ["quest", "verdict", "todo", "route", "commit", "save", "agent_end", "session_end", "lane"];

/** @typedef {"literal" | "regex" | "fuzzy"} GrepMode */

/**
 * @typedef {object} Match
 * @property {string} path
 * @property {number} line
 * @property {number} [storedLine] In a notebook, the line of its JSON.
 * @property {string} text The line, or from `offset` on if it is very long.
 * @property {number} [offset]
 * @property {[start: number, end: number][]} ranges In code points of the whole line.
 */

/** @typedef {{ path: string; line: number; name: string | null }} Named */
/** @typedef {Named & { by: string; certain: boolean; through?: string }} Edge */

/**
 * @typedef {object} Explored
 * @property {"question" | "symbol" | "map"} mode
 * @property {Named[]} results
 * @property {Edge[]} [callers]
 * @property {Edge[]} [callees]
 * @property {Edge[]} [tests]
 * @property {Edge[]} [uses]
 * @property {number} [untraced]
 * @property {number} [unexamined]
 * @property {number} pending
 */

/**
 * @typedef {object} Listing
 * @property {number} limit
 * @property {string} [cursor]
 * @property {boolean} includeIgnored
 */

/**
 * @template Params, Result
 * @typedef {Method<Params, Result & { text: string }>} Tool
 */

/** @type {Method<lsp.InitializeParams, lsp.InitializeResult>} */
exports.initialize = { method: "initialize" };
/** @type {Method<lsp.InitializedParams>} */
exports.initialized = { method: "initialized" };
/** @type {Method<lsp.DidOpenTextDocumentParams>} */
exports.didOpen = { method: "textDocument/didOpen" };
/** @type {Method<lsp.DidChangeTextDocumentParams>} */
exports.didChange = { method: "textDocument/didChange" };
/** @type {Method<lsp.DidSaveTextDocumentParams>} */
exports.didSave = { method: "textDocument/didSave" };
/** @type {Method<lsp.DidCloseTextDocumentParams>} */
exports.didClose = { method: "textDocument/didClose" };
/** @type {Method<lsp.ApplyWorkspaceEditParams, lsp.ApplyWorkspaceEditResult>} */
exports.applyEdit = { method: "workspace/applyEdit" };
/** @type {Method<lsp.ShowMessageParams>} */
exports.showMessage = { method: "window/showMessage" };
/** @type {Method<lsp.WorkDoneProgressCreateParams>} */
exports.createProgress = { method: "window/workDoneProgress/create" };
/** @type {Method<{ token: lsp.ProgressToken; value: { kind: "begin" | "report" | "end"; message?: string } }>} */
exports.progress = { method: "$/progress" };

/** @type {Method<object, { buffers: BufferState[] }>} */
exports.flush = { method: "pillion/flush" };
/** @type {Method<BufferState>} */
exports.didChangeModified = { method: "pillion/didChangeModified" };
/** @type {Method<{ uris: string[] }>} */
exports.didChangeWithheld = { method: "pillion/didChangeWithheld" };
/** @type {Method<CommitNotice>} */
exports.didCommit = { method: "pillion/didCommit" };
/** @type {Method<Logged>} */
exports.didLog = { method: "pillion/didLog" };

/** @type {Tool<{ housekeeping: true }, { sessions: Session[]; manifests: Group[] }>} */
exports.sessions = { method: "pillion/sessions" };
/** @type {Tool<object, { root: string }>} */
exports.status = { method: "pillion/status" };
/** @type {Tool<{ path: string; offset: number; limit: number; raw: boolean }, object>} */
exports.read = { method: "pillion/read" };
/** @type {Tool<{ limit: number }, { commits: HistoryEntry[] }>} */
exports.history = { method: "pillion/history" };
/** @type {Tool<{ id: number }, { diff: string }>} */
exports.commitDiff = { method: "pillion/history" };
/** @type {Tool<{ id: number; path: string }, { before: string | null; after: string | null }>} */
exports.commitTexts = { method: "pillion/history" };
/** @type {Tool<{ id: number }, object>} */
exports.undo = { method: "pillion/undo" };
/** @type {Tool<{ path: string; of: string }, object>} */
exports.revert = { method: "pillion/undo" };
/** @type {Tool<{ of: string; path?: string }, { files: NetFile[]; before?: string | null; after?: string | null }>} */
exports.netChange = { method: "pillion/diff" };
/**
 * @type {Tool<
 *   Listing & { query: string },
 *   { files: { path: string }[]; line: number | null; cursor: string | null }
 * >}
 */
exports.find = { method: "pillion/find" };
/**
 * @type {Tool<
 *   Listing & { pattern: string; mode: GrepMode; constraints: string },
 *   { matches: Match[]; cursor: string | null; partial: boolean }
 * >}
 */
exports.grep = { method: "pillion/grep" };
/** @type {Tool<{ query: string; constraints: string; limit: number; budget?: number }, Explored>} */
exports.explore = { method: "pillion/explore" };
