/** Quick Picks that ask the server again on every key. */

"use strict";

const path = require("node:path");
const vscode = require("vscode");
const { exploring, fitsInput } = require("./explore");
const { Preview } = require("./preview");
const { folderOf } = require("./results");
const { excerpt, finding, grepping, keyOf, openHit, roleAndPlace, run } = require("./search");
const { counted, messageOf, showError, withoutIcons } = require("./text");

/** @import { GrepMode } from "./protocol" */
/** @import { Results } from "./results" */
/** @import { Hit, Search } from "./search" */
/** @import { Servers } from "./servers" */

const MAX_SHOWN = 100;
const MAX_KEPT = 5000;
const REFRESH_MS = 1000;
/** @type {Record<GrepMode, GrepMode>} */
const NEXT_MODE = { literal: "regex", regex: "fuzzy", fuzzy: "literal" };
const KEEP_BUTTON = { iconPath: new vscode.ThemeIcon("list-tree"), tooltip: "Keep Results" };
const IGNORED_BUTTON = { iconPath: new vscode.ThemeIcon("eye"), tooltip: "Include or Leave Out Ignored Files" };
const MODE_BUTTON = { iconPath: new vscode.ThemeIcon("regex"), tooltip: "Switch between Literal, Regex and Fuzzy" };

/** @typedef {vscode.QuickPickItem & { hit?: Hit }} Item */

/**
 * What one picker searches, and how it looks.
 * @typedef {object} Source
 * @property {() => string} title
 * @property {string} placeholder
 * @property {string} [initial]
 * @property {(input: string) => Search | undefined} search
 * @property {vscode.QuickInputButton[]} buttons
 * @property {() => void} [switchMode]
 * @property {string} [waiting] Shown until the first answer.
 * @property {Preview} [preview]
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
    buttons: [IGNORED_BUTTON, KEEP_BUTTON],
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
    buttons: [MODE_BUTTON, IGNORED_BUTTON, KEEP_BUTTON],
    switchMode: () => (mode = NEXT_MODE[mode]),
  });
}

/**
 * @param {Servers} servers
 * @param {Results} results
 * @param {{ orWord: boolean }} start Whether the word at the cursor stands in for an empty selection.
 */
function pickDefinition(servers, results, { orWord }) {
  const editor = vscode.window.activeTextEditor;
  const takesWord = orWord && editor?.selection.isEmpty;
  const range = takesWord ? editor.document.getWordRangeAtPosition(editor.selection.active) : editor?.selection;
  const taken = (range && editor?.document.getText(range).trim()) ?? "";
  // The input holds one line, so a traceback is kept beside it.
  const selected = fitsInput(taken) ? "" : taken;
  pick(servers, results, {
    title: () => (selected ? `Explore ${counted(selected.split("\n").length, "selected line")}` : "Explore"),
    placeholder: `${selected ? "More words" : "A question or a symbol"}. To narrow the files: retries -- *.py src/`,
    initial: selected ? "" : taken,
    search: (input) => exploring(input, selected),
    buttons: [KEEP_BUTTON],
    waiting: "Asking. The first time, this builds the index.",
    preview: new Preview(),
  });
}

/**
 * @param {Servers} servers
 * @param {Results} results
 * @param {Source} source
 */
function pick(servers, results, source) {
  /** @type {vscode.QuickPick<Item>} */
  const picker = vscode.window.createQuickPick();
  // The order is the server's. Every VS Code has this switch, though its published types lack it.
  Object.assign(picker, { sortByLabel: false });
  picker.placeholder = source.placeholder;
  picker.buttons = source.buttons;
  picker.items = source.waiting ? [notice("info", source.waiting)] : [];
  picker.value = source.initial ?? "";
  picker.title = source.title();
  /** @type {vscode.CancellationTokenSource | undefined} */
  let running;
  /** @type {Promise<Item[]>} */
  let latest;
  let includeIgnored = false;
  let asked = picker.value;

  /**
   * @param {vscode.CancellationToken} token
   * @returns {Promise<[items: Item[], summary?: string, pending?: number]>}
   */
  async function itemsFor(token) {
    try {
      const search = source.search(picker.value);
      if (!search) return [[]];
      const listing = { limit: MAX_SHOWN, includeIgnored };
      const { hits, isComplete, remarks, pending } = await run(search, servers.forSearching(), listing, token);
      const items = [...hits.map(itemOf), ...remarks.map((remark) => notice("info", remark))];
      const summary = [
        hits.length && `${isComplete ? "" : "the first "}${counted(hits.length, "result")}`,
        pending && `still indexing, ${counted(pending, "file")} to go`,
      ];
      return [items, summary.filter(Boolean).join("; "), pending];
    } catch (error) {
      return [[notice("warning", messageOf(error))]];
    }
  }

  function update() {
    running?.cancel();
    asked = picker.value;
    const { token } = (running = new vscode.CancellationTokenSource());
    picker.busy = true;
    latest = itemsFor(token).then((answer) => draw(answer, token));
  }

  /**
   * While the index grows it asks again, and then the active row stays the same.
   * @param {Awaited<ReturnType<typeof itemsFor>>} answer
   * @param {vscode.CancellationToken} token
   * @param {Hit} [kept]
   * @returns {Item[]}
   */
  function draw([items, summary, pending], token, kept) {
    if (token.isCancellationRequested) return items;
    picker.items = items;
    const active = kept && items.find(({ hit }) => hit && keyOf(hit) === keyOf(kept));
    if (active) picker.activeItems = [active];
    picker.title = source.title() + (includeIgnored ? ", ignored files too" : "") + (summary ? `: ${summary}` : "");
    picker.busy = false;
    if (pending) setTimeout(() => void refresh(token), REFRESH_MS);
    return items;
  }

  /** @param {vscode.CancellationToken} token */
  async function refresh(token) {
    if (token.isCancellationRequested) return;
    const answer = await itemsFor(token);
    if (!token.isCancellationRequested) latest = Promise.resolve(draw(answer, token, picker.activeItems[0]?.hit));
  }

  async function accept() {
    // Enter may outrun the answer, or its drawing, while the list is empty or still that of an earlier input.
    const hit = (picker.busy || !picker.selectedItems.length ? await latest : picker.selectedItems)[0]?.hit;
    if (!hit) return;
    const previewEnded = source.preview?.end(hit);
    picker.hide();
    await previewEnded;
    await openHit(hit, { preview: false });
  }

  async function keep() {
    const input = picker.value;
    const search = source.search(input);
    if (!search) return;
    picker.hide();
    await source.preview?.end();
    const answer = vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Searching" }, () =>
      run(search, servers.forSearching(), { limit: MAX_KEPT, includeIgnored }),
    );
    await results.show(input, await answer);
  }

  // VS Code reports the initial value as a change too. A second answer would take the active row back to the top.
  picker.onDidChangeValue((value) => value !== asked && update());
  picker.onDidChangeActive(([item]) => source.preview?.show(item?.hit));
  picker.onDidAccept(() => accept().catch(showError));
  picker.onDidTriggerButton((button) => {
    if (button === KEEP_BUTTON) return void keep().catch(showError);
    if (button === IGNORED_BUTTON) includeIgnored = !includeIgnored;
    else source.switchMode?.();
    update();
  });
  picker.onDidHide(() => {
    running?.cancel();
    picker.dispose();
    source.preview?.end().catch(showError);
  });
  update();
  picker.show();
}

/**
 * @param {Hit} hit
 * @returns {Item}
 */
function itemOf(hit) {
  const { uri, line, match, definition } = hit;
  if (definition) {
    const label = `$(${definition.icon}) ${withoutIcons(definition.name)}`;
    return { hit, label, description: withoutIcons(roleAndPlace(hit)), alwaysShow: true };
  }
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
exports.pickDefinition = pickDefinition;
