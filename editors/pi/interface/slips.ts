/** Lines that were meant as a command, and that Pi would send to the model as a prompt. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { guarded, tell } from "../base/guarded.ts";
import { firstWord } from "../base/wording.ts";
import { isSlipOf, Spellings } from "../hub/commands.ts";
import type { Hub } from "../hub/hub.ts";

// What a skill or a prompt template takes.
const ANY_TEXT = new Spellings(["[TEXT...]"]);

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
      const meant = meantBy(typed, pi, hub);
      if (!meant.length) return undefined;
      held = text;
      const usage = meant.join("\n").replaceAll("\nUsage:", "\n      ");
      tell(ctx, `There is no /${typed}. If it was meant for the model, send it again.\n${usage}`);
      return { action: "handled" as const };
    }),
  );
}

/** The usage of each command that is one slip from this name, else of each in its family, as `btw:new` is in `btw`'s. */
function meantBy(typed: string, pi: ExtensionAPI, hub: Hub): string[] {
  const known = pi.getCommands();
  if (!/^[\w:-]+$/.test(typed) || known.some(({ name }) => name === typed)) return [];
  const texts = known.filter(({ source }) => source !== "extension").map(({ name }) => [name, ANY_TEXT] as const);
  const word = typed.toLowerCase();
  const near = [...hub.commands, ...texts].filter(([name]) => isSlipOf(word, name));
  const family = [...hub.commands].filter(([name]) => name.split(/[:-]/)[0] === word.split(/[:-]/)[0]);
  return (near.length ? near : family).map(([name, spellings]) => spellings.usage(name));
}
