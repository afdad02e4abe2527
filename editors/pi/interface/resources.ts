/** The skills and prompt templates. Pi finds those of a package by itself, but not those beside an extension. */

import { readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { type ExtensionAPI, parseArgs } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { guarded } from "../base/guarded.ts";
import { OWN_FOLDER } from "../hub/installation.ts";

export function addResources(pi: ExtensionAPI): void {
  pi.on(
    "resources_discover",
    guarded(() => {
      const commands = pi.getCommands();
      // What a package lacks, the person has switched off. A child may not read files here.
      const isPackage = commands.some(
        ({ name, sourceInfo }) => name === "fff-health" && sourceInfo.origin === "package",
      );
      if (isPackage || isChildAgent()) return undefined;
      // Pi would warn of two with one name.
      const lacking = (folder: string, prefix: string) =>
        readdirSync(join(OWN_FOLDER, folder))
          .filter((file) => !file.startsWith(".") && !commands.some(({ name }) => name === prefix + parse(file).name))
          .map((file) => join(OWN_FOLDER, folder, file));
      const { noSkills, noPromptTemplates } = parseArgs(process.argv.slice(2));
      return {
        skillPaths: noSkills ? [] : lacking("skills", "skill:"),
        promptPaths: noPromptTemplates ? [] : lacking("prompts", ""),
      };
    }),
  );
}
