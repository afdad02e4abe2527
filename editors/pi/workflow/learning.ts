/** Quests and the evolver: a widget, a few lines of the prompt, and a command for each. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { warn } from "../base/guarded.ts";
import { oneLine } from "../base/wording.ts";
import type { Form, Hub } from "../hub/hub.ts";
import { installation } from "../hub/installation.ts";
import type { Result } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

/** The person's progress. It has no fields while quests are off. */
interface Quests {
  level?: { title: string };
  xp?: number;
  totalXp?: number;
  unlocked?: string[];
  next?: { title: string; task: string } | null;
}

const MAX_TASK = 600;
const STRATEGIES = ["auto", "balanced", "innovate", "steady-state", "harden", "early-stabilize", "repair-only"];

export function addLearning(hub: Hub): void {
  let digest = "";

  /** In answer to an event it names no version, or two clients that differ would pause and resume for ever. */
  async function refresh(session: Session, ctx: ExtensionContext, isForEvent = false): Promise<Quests> {
    const params = { clientVersion: isForEvent ? undefined : installation().version, housekeeping: true };
    const quests = await session.ask<Quests>("pillion/quests", params);
    const { level, xp, totalXp, next, unlocked = [] } = quests;
    hub.offer("quests", unlocked);
    const row = level && `${level.title} · ${xp}/${totalXp} XP · ${next ? `next: ${next.title}` : "all quests done"}`;
    if (ctx.hasUI) ctx.ui.setWidget("pillion-quests", row ? [ctx.ui.theme.fg("accent", oneLine(row))] : undefined);
    return quests;
  }

  /** Only at the start and on request, so that the prompt stays the same from turn to turn. */
  async function readDigest(session: Session): Promise<void> {
    digest = (await session.peek<{ digest: string }>("pillion/evolver", { action: "show-digest" })).digest;
  }

  hub.onStart(({ session }, ctx) => refresh(session, ctx));
  hub.onStart(({ session }) => readDigest(session));
  hub.onLog(["quest"], async ({ data }, ctx) => {
    if (data.kind === "paused") warn(ctx, String(data.message));
    else hub.show(ctx, String(data.message));
    if (hub.running) await refresh(hub.running.session, ctx, true);
  });
  hub.addSection("pillion_quest", async ({ session }, _, ctx) => {
    const { next } = await refresh(session, ctx);
    if (!next) return undefined;
    const tutoring = "Help with it only if asked, and a hint at a time. Pillion checks it, so never say that it is done.";
    return `The person is learning, and their quest is "${next.title}". ${tutoring}\n${next.task.slice(0, MAX_TASK)}`;
  });
  hub.addSection("pillion_evolver", async () => digest);

  const quest =
    (action: string): Form =>
    async ({ PACK, QUEST }, { session }) =>
      (await session.change<Result>("pillion/quests", { action, id: PACK ?? QUEST })).text;
  hub.addCommand("quest", {
    description: "Show, start or stop your quests",
    forms: {
      "": quest("status"),
      status: quest("status"),
      "start [PACK...]": quest("start"),
      "hint [QUEST]": quest("hint"),
      stop: quest("stop"),
      "validate [PACK...]": quest("validate"),
    },
  });

  const evolver = (spelling: string): [string, Form] => [
    spelling,
    async (values, { session }) => {
      const [action, word] = spelling.split(" ");
      const argument = word === "reset" ? word : Object.values(values)[0];
      const { text } = await session.change<Result>("pillion/evolver", { action: action || undefined, argument });
      await readDigest(session);
      return text;
    },
  ];
  const spellings = ["", "status", "show-digest", "run", "tail [N]", "promote ID", "personality", "personality reset"];
  hub.addCommand("evolver", {
    description: "Show what earlier sessions suggest, or steer that advice",
    choices: { N: /^[1-9]\d{0,7}$/, STRATEGY: STRATEGIES },
    forms: Object.fromEntries([...spellings, "strategy [STRATEGY]", "import [PATH...]", "disable", "enable"].map(evolver)),
  });
}
