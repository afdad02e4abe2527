/** Quick Picks that ask the server again on every key. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { GrepMode } from "./protocol";
import { folderOf, type Results } from "./results";
import { excerpt, finding, grepping, type Hit, openHit, run, type Search } from "./search";
import type { Servers } from "./servers";
import { counted, messageOf, showError, withoutIcons } from "./text";

const MAX_SHOWN = 100;
const MAX_KEPT = 5000;
const NEXT_MODE: Record<GrepMode, GrepMode> = { literal: "regex", regex: "fuzzy", fuzzy: "literal" };
const KEEP_BUTTON = { iconPath: new vscode.ThemeIcon("list-tree"), tooltip: "Keep Results" };
const IGNORED_BUTTON = { iconPath: new vscode.ThemeIcon("eye"), tooltip: "Include or Leave Out Ignored Files" };
const MODE_BUTTON = { iconPath: new vscode.ThemeIcon("regex"), tooltip: "Switch between Literal, Regex and Fuzzy" };

interface Item extends vscode.QuickPickItem {
  hit?: Hit;
}

interface Kind {
  title(): string;
  placeholder: string;
  initial?: string;
  search(input: string): Search | undefined;
  switchMode?(): void;
}

export function pickFile(servers: Servers, results: Results): void {
  pick(servers, results, {
    title: () => "Find File",
    placeholder: "Part of a path, typos allowed. Add *.py, src/ or git:modified to narrow it, and :12 for a line",
    search: finding,
  });
}

export function pickLine(servers: Servers, results: Results): void {
  const editor = vscode.window.activeTextEditor;
  let mode: GrepMode = "literal";
  pick(servers, results, {
    title: () => `Grep (${mode})`,
    placeholder: "Text to find. To narrow the files: total -- *.py src/",
    initial: editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "",
    search: (input) => (input ? grepping(input, mode) : undefined),
    switchMode: () => (mode = NEXT_MODE[mode]),
  });
}

function pick(servers: Servers, results: Results, kind: Kind): void {
  const picker = vscode.window.createQuickPick<Item>();
  // The order is the server's. Every VS Code has this switch, though its published types lack it.
  Object.assign(picker, { sortByLabel: false });
  picker.placeholder = kind.placeholder;
  picker.buttons = [...(kind.switchMode ? [MODE_BUTTON] : []), IGNORED_BUTTON, KEEP_BUTTON];
  picker.value = kind.initial ?? "";
  picker.title = kind.title();
  let running: vscode.CancellationTokenSource | undefined;
  let latest: Promise<Item[]>;
  let includeIgnored = false;

  async function itemsFor(token: vscode.CancellationToken): Promise<[items: Item[], summary?: string]> {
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

  function update(): void {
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

  async function accept(): Promise<void> {
    // Enter may outrun the answer, or its drawing, while the list is empty or still that of an earlier input.
    const hit = (picker.busy || !picker.selectedItems.length ? await latest : picker.selectedItems)[0]?.hit;
    if (!hit) return;
    picker.hide();
    await openHit(hit, { preview: false });
  }

  async function keep(): Promise<void> {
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

function itemOf(hit: Hit): Item {
  const { uri, line, match } = hit;
  const place = line ? `:${line}` : "";
  const [label, description] = match
    ? [excerpt(match).label, vscode.workspace.asRelativePath(uri) + place]
    : [path.basename(uri.fsPath) + place, folderOf(uri)];
  return { hit, label: withoutIcons(label), description: withoutIcons(description), alwaysShow: true };
}

function notice(icon: string, text: string): Item {
  return { label: `$(${icon}) ${withoutIcons(text)}`, alwaysShow: true };
}
