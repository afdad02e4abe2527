/** Lines that were meant as one of our commands, and that Pi would send to the model as a prompt. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { guarded, tell } from "../base/guarded.ts";
import { firstWord } from "../base/wording.ts";
import { isSlipOf } from "../hub/commands.ts";
import type { Hub } from "../hub/hub.ts";

export function catchSlips(pi: ExtensionAPI, hub: Hub): void {
  // "/code returns 404" is one letter from a command, and may be a prompt all the same.
  let held: string | undefined;

  pi.on(
    "input",
    guarded(({ text, source }, ctx) => {
      const isRepeated = text === held;
      held = undefined;
      if (isRepeated || source === "extension" || !ctx.hasUI || !text.startsWith("/")) return undefined;
      const [typed, rest] = firstWord(text.slice(1));
      // Pi ends a command's name only at a space, and not at a line end.
      if (hub.commands.has(typed)) {
        pi.sendUserMessage(`/${typed} ${rest}`, { expandPromptTemplates: true });
        return { action: "handled" as const };
      }
      if (!/^[\w:-]+$/.test(typed) || pi.getCommands().some(({ name }) => name === typed)) return undefined;
      const word = typed.toLowerCase();
      const all = [...hub.commands];
      const near = all.filter(([name]) => isSlipOf(word, name));
      const meant = near.length ? near : all.filter(([name]) => name.split(/[:-]/)[0] === word.split(/[:-]/)[0]);
      if (!meant.length) return undefined;
      held = text;
      const usages = meant
        .map(([name, spellings]) => spellings.usage(name))
        .join("\n")
        .replaceAll("\nUsage:", "\n      ");
      tell(ctx, `There is no /${typed}. If it was meant for the model, send it again.\n${usages}`);
      return { action: "handled" as const };
    }),
  );
}
