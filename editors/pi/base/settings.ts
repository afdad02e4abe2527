/** Keys of our own in Pi's settings. */

import { type ExtensionContext, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";

/** From the files, since Pi's own copy of the settings changes only on a reload. A trusted project's come first. */
export function piSetting<T>(ctx: ExtensionContext, key: string): T | undefined {
  const settings = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted() });
  const [broken] = settings.drainErrors();
  if (broken) throw new Error(`Cannot read \`${key}\` from ${broken.path ?? "Pi's settings"}: ${broken.error.message}`);
  const scopes = [settings.getProjectSettings(), settings.getGlobalSettings()] as Record<string, T | undefined>[];
  return scopes.find((scope) => scope[key])?.[key];
}
