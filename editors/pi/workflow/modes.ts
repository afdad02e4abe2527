/** `/mode` and `/intensity`. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { notesIn, rowsOf } from "../base/wording.ts";
import type { Form, Hub } from "../hub/hub.ts";
import type { Params, Result } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

/** The session's mode, and those that it can choose. */
interface Modes extends Result {
  mode: string;
  base: string;
  intensity: string;
  modes: { name: string; description: string; path: string | null }[];
}

const MAX_DESCRIPTION = 120;
// A mode's file is the person's change, and so no part of the agent's task or of its undo.
const AS_PERSON = { session: "cli" };

export function addModes(hub: Hub): void {
  const names = (isWanted: (path: string | null) => boolean) => async () =>
    hub.running ? (await listed(hub.running.session)).modes.filter(({ path }) => isWanted(path)).map(({ name }) => name) : [];

  const usage = (placeholder: string, known: string[]) =>
    `${hub.commands.get("mode")?.usage("mode")}\n${placeholder}: ${known.join(", ") || "there is none"}`;

  const list: Form = async (_, { session }) => {
    const found = await listed(session);
    return [...rowsFor(found), ...notesIn(found.text)].join("\n");
  };

  const set: Form = async ({ NAME = "" }, { session }) => {
    const [name, known] = [NAME.toLowerCase(), await names(() => true)()];
    return known.includes(name) ? choose(session, name) : usage("NAME", known);
  };

  async function select(session: Session, ctx: ExtensionContext): Promise<string | undefined> {
    const found = await listed(session);
    const rows = rowsFor(found);
    const chosen = found.modes[rows.indexOf((await ctx.ui.select("Mode", rows)) ?? "")];
    return chosen && choose(session, chosen.name);
  }

  hub.addCommand("mode", {
    description: "Choose the working mode, for this session and later ones",
    choices: { NAME: names(() => true), CUSTOM: names((path) => path !== null), ID: /^[a-z][a-z0-9-]{0,39}$/ },
    forms: {
      "": (values, running, ctx) => (ctx.hasUI ? select(running.session, ctx) : list(values, running, ctx)),
      status: async (_, { session }) => described(await listed(session)),
      list,
      "set NAME": set,
      "add ID DESCRIPTION...": async ({ ID: name, DESCRIPTION: policy = "" }, { session }) => {
        if ((await listed(session)).modes.some((each) => each.name === name)) return `There is a mode ${name} already.`;
        const description = [...policy].slice(0, MAX_DESCRIPTION).join("");
        const { files } = await session.change("pillion/modeScaffold", { name, description, policy, ...AS_PERSON });
        return `Added ${name}. Its policy is in ${files?.[0]?.path}, and /mode set ${name} chooses it.`;
      },
      "remove CUSTOM": async ({ CUSTOM: name }, { session }) => {
        const custom = await names((path) => path !== null)();
        if (!custom.includes(name ?? "")) return usage("CUSTOM", custom);
        await change(session, { action: "remove", name, ...AS_PERSON });
        return `Removed ${name}. \`pillion undo\` brings it back.`;
      },
      NAME: set,
    },
  });

  const intensity = async (session: Session, params: Params) => `Intensity: ${(await change(session, params)).intensity}.`;
  hub.addCommand("intensity", {
    description: "Show or choose how thorough to be",
    choices: { LEVEL: ["micro", "standard", "deep"] },
    forms: {
      "": (_, { session }) => intensity(session, {}),
      status: (_, { session }) => intensity(session, {}),
      LEVEL: ({ LEVEL }, { session }) => intensity(session, { action: "set", intensity: LEVEL }),
    },
  });
}

function change(session: Session, params: Params): Promise<Modes> {
  return session.change<Modes>("pillion/mode", { ...params, housekeeping: true });
}

function listed(session: Session): Promise<Modes> {
  return session.ask<Modes>("pillion/mode", { action: "list", housekeeping: true });
}

async function choose(session: Session, name: string): Promise<string> {
  await change(session, { action: "set", name, scope: "project" });
  return `Mode: ${name}, also in later sessions here.`;
}

function described({ mode, base, intensity, modes }: Modes): string {
  const description = modes.find(({ name }) => name === base)?.description;
  const overlay = mode === base ? "" : ` For the latest prompt: ${mode}.`;
  return `Mode: ${base}${description ? ` (${description})` : ""}.${overlay} Intensity: ${intensity}.`;
}

function rowsFor({ base, modes }: Modes): string[] {
  const width = Math.max(...modes.map(({ name }) => name.length));
  return modes.map(({ name, description }) => `${name === base ? "✓" : " "} ${name.padEnd(width)}  ${rowsOf(description)[0]}`);
}
