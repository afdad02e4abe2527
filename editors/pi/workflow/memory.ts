/** Modes, todos, the ledger, facts and sources: in the prompt, in a widget and as commands. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { firstWord, rowsOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import type { Params, Result, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

interface Briefing {
  sections: { policy: string; todos: string; ledger: string; memories: string };
  mode: string;
  intensity: string;
  todos: { id: number; text: string; status: string }[] | null;
  todosProblem?: string;
}

const MARKS: Record<string, string> = { in_progress: "[>]", pending: "[ ]", blocked: "[!]" };
const MAX_ROWS = 6;
const TODO_STATUSES: Record<string, string> = { start: "in_progress", done: "done", block: "blocked", open: "pending" };
const LEDGER_KINDS = ["objective", "assumption", "decision", "blocker", "risk", "next_action"];

export function addMemory(hub: Hub): void {
  hub.addSection("pillion_briefing", async ({ session }) => {
    const { sections, mode, intensity } = await session.ask<Briefing>("pillion/briefing", { housekeeping: true });
    if (isChildAgent()) return sections.memories;
    // Without gates, only what the person has asked for is said.
    const { gates } = await session.peek<Status>("pillion/status");
    const isChosen = mode !== "default" || intensity !== "standard";
    const parts = [(gates || isChosen) && sections.policy, sections.todos, gates && sections.ledger, sections.memories];
    hub.offer("memory", sections.todos ? ["todo"] : []);
    return parts.filter(Boolean).join("\n\n");
  });
  hub.onStart(({ session }, ctx) => drawTodos(session, ctx));
  hub.onLog(["todo"], async ({ session }, ctx) => {
    if (session === hub.running?.session.name) await drawTodos(hub.running.session, ctx);
  });

  function command(name: string, tool: string, description: string, words: string[], parse: (args: string) => Params) {
    hub.addCommand(name, {
      description,
      words,
      run: async (args, { session }) => (await session.change<Result>(`pillion/${tool}`, parse(args))).text,
    });
  }

  const modes = ["default", "coding", "report", "design", "web-analysis", "adoption-analysis"];
  command("mode", "mode", "List the modes, or choose one", modes, (name) =>
    name ? { action: "set", name } : { action: "list" },
  );
  command("intensity", "mode", "Show or choose how thorough to be", ["micro", "standard", "deep"], (intensity) =>
    intensity ? { action: "set", intensity } : {},
  );
  command("sessions", "sessions", "Show the sessions, lanes and worktrees of this workspace", [], () => ({}));
  const todoWords = ["add", ...Object.keys(TODO_STATUSES), "remove", "clear", "project"];
  command("todos", "todo", "List todos; or add TEXT, start, done, block, open or remove ID", todoWords, todoParams);
  command("ledger", "ledger", "Show the ledger; or KIND TEXT, remove ID, clear", [...LEDGER_KINDS, "remove", "clear"], (args) => {
    const [word, rest] = firstWord(args);
    return LEDGER_KINDS.includes(word) ? { action: "add", kind: word, text: rest } : actionAndId(args);
  });
  command("memory", "memory", "List facts; or save TEXT, forget ID", ["save", "forget"], (args) => {
    const [word, rest] = firstWord(args);
    if (word === "save") return { action: word, text: rest };
    return word === "forget" ? actionAndId(args) : { text: (word === "list" ? rest : args) || undefined };
  });
  const sourceWords = ["add", "watch", "adopt", "reject", "due", "changed", "check", "remove"];
  command("source", "sourceRegistry", "List sources; or add URL, watch, adopt or reject ID, check", sourceWords, (args) => {
    const [action, rest] = firstWord(args);
    const [subject, note] = firstWord(rest);
    const which = action === "add" ? { action, url: subject } : actionAndId(`${action} ${subject}`);
    return { ...which, [action === "check" ? "revision" : "note"]: note || undefined };
  });
}

function todoParams(args: string): Params {
  const [word, rest] = firstWord(args);
  if (word === "project") return { ...todoParams(rest), scope: "project" };
  if (word === "add") return { action: word, text: rest };
  if (word === "clear") return rest === "all" ? { action: word, force: true } : { action: word, status: "done" };
  if (word === "remove") return { ...actionAndId(args), force: true };
  const status = Object.hasOwn(TODO_STATUSES, word) && TODO_STATUSES[word];
  return status ? { ...actionAndId(`set_status ${rest}`), status } : actionAndId(args);
}

/** What is no number is passed on as it is, for the server to name. */
function actionAndId(args: string): Params {
  const [action, id] = firstWord(args);
  return { action: action || undefined, id: /^\d+$/.test(id) ? Number(id) : id || undefined };
}

async function drawTodos(session: Session, ctx: ExtensionContext): Promise<void> {
  if (!ctx.hasUI) return;
  const { todos, todosProblem } = await session.peek<Briefing>("pillion/briefing");
  const open = Object.keys(MARKS).flatMap((status) => todos?.filter((todo) => todo.status === status) ?? []);
  const rows = open.slice(0, MAX_ROWS).map(({ id, status, text }) => `${MARKS[status]} ${id}. ${rowsOf(text)[0]}`);
  const title = todosProblem ?? (open.length && `Todos: ${todos!.length - open.length} of ${todos!.length} done`);
  ctx.ui.setWidget("pillion-todos", title ? [ctx.ui.theme.fg("muted", rowsOf(title).join(" ")), ...rows] : undefined);
}
