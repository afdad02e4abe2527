/** The briefing in the prompt; and todos, the ledger, facts and sources, in a widget and as commands. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { oneLine, rowsOf } from "../base/wording.ts";
import { ID, type Values } from "../hub/commands.ts";
import type { Form, Hub } from "../hub/hub.ts";
import type { Briefing, Params, Result, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

const MARKS: Record<string, string> = { in_progress: "[>]", pending: "[ ]", blocked: "[!]" };
const MAX_ROWS = 6;
const TODO_STATUSES: Record<string, string> = { start: "in_progress", done: "done", block: "blocked", open: "pending" };
const LEDGER_KINDS = ["objective", "assumption", "decision", "blocker", "risk", "next_action"];

export function addMemory(hub: Hub): void {
  hub.addSection("pillion_briefing", async ({ session }, event) => {
    const { gates } = await session.ask<Status>("pillion/status", { housekeeping: true });
    // Where gates are on, routing the prompt has chosen its mode.
    const prompt = gates || isChildAgent() || !("prompt" in event) ? undefined : event.prompt;
    const { sections, mode, intensity } = await session.peek<Briefing>("pillion/briefing", { prompt });
    if (isChildAgent()) return sections.memories;
    // Without gates, only what the person or their prompt has asked for is said.
    const isChosen = mode !== "default" || intensity !== "standard";
    const { policy, language, todos, ledger, memories } = sections;
    return [(gates || isChosen) && policy, language, todos, gates && ledger, memories].filter(Boolean).join("\n\n");
  });
  hub.onStart(() => hub.offer("memory", isChildAgent() ? [] : ["memory", "todo"]));
  hub.onStart(({ session }, ctx) => drawTodos(session, ctx));
  hub.onLog(["todo"], async ({ session }, ctx) => {
    if (session === hub.running?.session.name) await drawTodos(hub.running.session, ctx);
  });

  hub.addCommand("sessions", {
    description: "Show the sessions, lanes and worktrees of this workspace",
    forms: { "": calling("sessions") },
  });
  hub.addCommand("todos", {
    description: "List or change the session's todos, or the project's",
    choices: { ID, MARK: Object.keys(TODO_STATUSES) },
    forms: { ...todoForms(""), ...todoForms("project") },
  });
  const addEntry = calling("ledger", ({ KIND, TEXT }) => ({ action: "add", kind: KIND, text: TEXT }));
  hub.addCommand("ledger", {
    description: "Show or change the session's working notes",
    choices: { ID, KIND: LEDGER_KINDS },
    forms: {
      "": calling("ledger"),
      list: calling("ledger"),
      "add KIND TEXT...": addEntry,
      "KIND TEXT...": addEntry,
      "remove ID": calling("ledger", ({ ID }) => ({ action: "remove", id: Number(ID) })),
      reset: calling("ledger", () => ({ action: "clear" })),
      clear: calling("ledger", () => ({ action: "clear" })),
    },
  });
  const findFacts = calling("memory", ({ WORDS }) => ({ text: WORDS }));
  hub.addCommand("memory", {
    description: "List, save or forget lasting facts",
    choices: { ID },
    forms: {
      "list [WORDS...]": findFacts,
      "save TEXT...": calling("memory", ({ TEXT }) => ({ action: "save", text: TEXT })),
      "forget ID": calling("memory", ({ ID }) => ({ action: "forget", id: Number(ID) })),
      "[WORDS...]": findFacts,
    },
  });
  const source = (action?: string) =>
    calling("sourceRegistry", ({ DECISION, URL: url, ID, NOTE: note, REVISION: revision }) => {
      return { action: action ?? DECISION, url, id: ID && Number(ID), note, revision };
    });
  hub.addCommand("source", {
    description: "Track outside repositories and pages",
    choices: { ID, DECISION: ["watch", "adopt", "reject"] },
    forms: {
      "": source("list"),
      list: source("list"),
      "add URL [NOTE...]": source("add"),
      "DECISION ID [NOTE...]": source(),
      due: source("due"),
      changed: source("changed"),
      "check [ID] [REVISION...]": source("check"),
      "remove ID": source("remove"),
    },
  });
}

/** A person's command is no call of the agent's, so a refusal counts as nobody's error. */
function calling(tool: string, paramsOf: (values: Values) => Params = () => ({})): Form {
  return async (values, { session }) =>
    (await session.change<Result>(`pillion/${tool}`, { ...paramsOf(values), housekeeping: true })).text;
}

function todoForms(scope: "" | "project"): Record<string, Form> {
  const forms: Record<string, (values: Values) => Params> = {
    "": () => ({}),
    list: () => ({}),
    // The person's note holds up no task, until the agent takes it up.
    "add TEXT...": ({ TEXT }) => ({ action: "add", text: TEXT, later: true }),
    "MARK ID": ({ MARK = "", ID }) => ({ action: "set_status", id: Number(ID), status: TODO_STATUSES[MARK] }),
    "remove ID": ({ ID }) => ({ action: "remove", id: Number(ID), force: true }),
    clear: () => ({ action: "clear", status: "done" }),
    "clear all": () => ({ action: "clear", force: true }),
  };
  return Object.fromEntries(
    Object.entries(forms).map(([spelling, paramsOf]) => [
      `${scope} ${spelling}`.trim(),
      calling("todo", (values) => ({ ...paramsOf(values), scope: scope || undefined })),
    ]),
  );
}

async function drawTodos(session: Session, ctx: ExtensionContext): Promise<void> {
  if (!ctx.hasUI) return;
  const { todos, todosProblem } = await session.peek<Briefing>("pillion/briefing");
  const open = Object.keys(MARKS).flatMap((status) => todos?.filter((todo) => todo.status === status) ?? []);
  const rows = open.slice(0, MAX_ROWS).map(({ id, status, text }) => `${MARKS[status]} ${id}. ${rowsOf(text)[0]}`);
  const remark = todosProblem ?? (open.length > MAX_ROWS && `… and ${open.length - MAX_ROWS} more`);
  if (remark) rows.push(ctx.ui.theme.fg("muted", oneLine(remark)));
  ctx.ui.setWidget("pillion-todos", rows.length ? rows : undefined);
}
