/** `/effort`: Pi's thinking level. */

import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Hub } from "../hub/hub.ts";

type Level = ReturnType<ExtensionAPI["getThinkingLevel"]>;

const LEVELS: Level[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const DEFAULT_LEVEL = "medium";

export function addEffort(pi: ExtensionAPI, hub: Hub): void {
  function usual({ model }: ExtensionContext): Level {
    const { modelThinkingLevels, defaultThinkingLevel } = pi.getSettings();
    return modelThinkingLevels?.[`${model?.provider}/${model?.id}`] ?? defaultThinkingLevel ?? DEFAULT_LEVEL;
  }

  hub.addOwnCommand("effort", {
    description: "Show or set how hard the model thinks",
    choices: { LEVEL: [...LEVELS, "auto"] },
    forms: {
      async "[LEVEL]"({ LEVEL }, ctx) {
        if (!ctx.model) throw new Error("No model is chosen. /model chooses one.");
        // Pi takes the nearest level that the model has, so `max` is its highest.
        if (LEVEL) pi.setThinkingLevel(LEVEL === "auto" ? usual(ctx) : (LEVEL as Level));
        const [level, levels] = [pi.getThinkingLevel(), getSupportedThinkingLevels(ctx.model)];
        if (String(levels) === "off") return `Effort: off. ${ctx.model.id} has no thinking levels.`;
        if (LEVEL === "auto") return `Effort: ${level}, the default for ${ctx.model.id}.`;
        return LEVEL === level ? `Effort: ${level}.` : `Effort: ${level}. ${ctx.model.id} has ${levels.join(", ")}.`;
      },
    },
  });
}
