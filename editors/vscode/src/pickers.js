/** Quick Picks that ask the server again on every key. */

"use strict";

const path = require("node:path");
const vscode = require("vscode");
const { folderOf } = require("./results");
const { excerpt, finding, grepping, openHit, run } = require("./search");
const { counted, messageOf, showError, withoutIcons } = require("./text");

/** @import { GrepMode } from "./protocol" */
/** @import { Results } from "./results" */
/** @import { Hit, Search } from "./search" */
/** @import { Servers } from "./servers" */

const MAX_SHOWN = 100;
const MAX_KEPT = 5000;
/** @type {Record<GrepMode, GrepMode>} */
const NEXT_MODE = { literal: "regex", regex: "fuzzy", fuzzy: "literal" };
const KEEP_BUTTON = { iconPath: new vscode.ThemeIcon("list-tree"), tooltip: "Keep Results" };
const IGNORED_BUTTON = { iconPath: new vscode.ThemeIcon("eye"), tooltip: "Include or Leave Out Ignored Files" };
const MODE_BUTTON = { iconPath: new vscode.ThemeIcon("regex"), tooltip: "Switch between Literal, Regex and Fuzzy" };

/** @typedef {vscode.QuickPickItem & { hit?: Hit }} Item */

/**
 * @typedef {object} Kind
 * @property {() => string} title
 * @property {string} placeholder
 * @property {string} [initial]
 * @property {(input: string) => Search | undefined} search
 * @property {() => void} [switchMode]
 */

/**
 * @param {Servers} servers
 * @param {Results} results
 */
function pickFile(servers, results) {
  pick(servers, results, {
    title: () => "Find File",
    placeholder: "Part of a path, typos allowed. Add *.py, src/ or git:modified to narrow it, and :12 for a line",
    search: finding,
  });
}

/**
 * @param {Servers} servers
 * @param {Results} results
 */
function pickLine(servers, results) {
  const editor = vscode.window.activeTextEditor;
  /** @type {GrepMode} */
  let mode = "literal";
  pick(servers, results, {
    title: () => `Grep (${mode})`,
    placeholder: "Text to find. To narrow the files: total -- *.py src/",
    initial: editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "",
    search: (input) => (input ? grepping(input, mode) : undefined),
    switchMode: () => (mode = NEXT_MODE[mode]),
  });
}

/**
 * @param {Servers} servers
 * @param {Results} results
 * @param {Kind} kind
 */
function pick(servers, results, kind) {
  /** @type {vscode.QuickPick<Item>} */
  const picker = vscode.window.createQuickPick();
  // The order is the server's. Every VS Code has this switch, though its published types lack it.
  Object.assign(picker, { sortByLabel: false });
  picker.placeholder = kind.placeholder;
  picker.buttons = [...(kind.switchMode ? [MODE_BUTTON] : []), IGNORED_BUTTON, KEEP_BUTTON];
  picker.value = kind.initial ?? "";
  picker.title = kind.title();
  /** @type {vscode.CancellationTokenSource | undefined} */
  let running;
  /** @type {Promise<Item[]>} */
  let latest;
  let includeIgnored = false;

  /**
   * @param {vscode.CancellationToken} token
   * @returns {Promise<[items: Item[], summary?: string]>}
   */
  async function itemsFor(token) {
    try {
      const search = kind.search(picker.value);
      if (!search) return [[]];
      const listing = { limit: MAX_SHOWN, includeIgnored };
      const { hits, isComplete, remarks } = await run(search, servers.forSearching(), listing, token);
      const items = [...hits.map(itemOf), ...remarks.map((remark) => notice("info", remark))];
      return hits.length ? [items, `${isComplete ? "" : "the first "}${counted(hits.length, "result")}`] : [items];
    } catch (error) {
      return [[notice("warning", messageOf(error))]];
    }
  }

  function update() {
    running?.cancel();
    const { token } = (running = new vscode.CancellationTokenSource());
    picker.busy = true;
    latest = itemsFor(token).then(([items, summary]) => {
      if (!token.isCancellationRequested) {
        picker.items = items;
        picker.title = kind.title() + (includeIgnored ? ", ignored files too" : "") + (summary ? `: ${summary}` : "");
        picker.busy = false;
      }
      return items;
    });
  }

  async function accept() {
    // Enter may outrun the answer, or its drawing, while the list is empty or still that of an earlier input.
    const hit = (picker.busy || !picker.selectedItems.length ? await latest : picker.selectedItems)[0]?.hit;
    if (!hit) return;
    picker.hide();
    await openHit(hit, { preview: false });
  }

  async function keep() {
    const input = picker.value;
    const search = kind.search(input);
    if (!search) return;
    picker.hide();
    const answer = vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Searching" }, () =>
      run(search, servers.forSearching(), { limit: MAX_KEPT, includeIgnored }),
    );
    await results.show(input, await answer);
  }

  picker.onDidChangeValue(update);
  picker.onDidAccept(() => accept().catch(showError));
  picker.onDidTriggerButton((button) => {
    if (button === KEEP_BUTTON) return void keep().catch(showError);
    if (button === IGNORED_BUTTON) includeIgnored = !includeIgnored;
    else kind.switchMode?.();
    update();
  });
  picker.onDidHide(() => {
    running?.cancel();
    picker.dispose();
  });
  update();
  picker.show();
}

/**
 * @param {Hit} hit
 * @returns {Item}
 */
function itemOf(hit) {
  const { uri, line, match } = hit;
  const place = line ? `:${line}` : "";
  const [label, description] = match
    ? [excerpt(match).label, vscode.workspace.asRelativePath(uri) + place]
    : [path.basename(uri.fsPath) + place, folderOf(uri)];
  return { hit, label: withoutIcons(label), description: withoutIcons(description), alwaysShow: true };
}

/**
 * @param {string} icon
 * @param {string} text
 * @returns {Item}
 */
function notice(icon, text) {
  return { label: `$(${icon}) ${withoutIcons(text)}`, alwaysShow: true };
}

exports.pickFile = pickFile;
exports.pickLine = pickLine;
