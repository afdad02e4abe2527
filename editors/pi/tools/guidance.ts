/** What the system prompt says beyond the tools' own descriptions. */

import { isChildAgent } from "../base/depth.ts";

const EDITING = `\
Tools show files as numbered rows under a [path#TAG] header, unsaved text in the user's editor included. \
The shell sees only the disk, so read, search and change files with the tools.

To edit, copy the header and add hunks. Rows from grep or from an edit's reply need no read first:

[src/app.py#7A31C9E2D84F106B]
SWAP 4.=5:
+    return total
INS.POST 9:
+# a new line after line 9
CUT 12

- Numbers are those shown under that tag, for every hunk: do not adjust them for earlier hunks.
- A body holds only the new lines, each after one +, with full indentation and no row number. A lone + is an empty line.
- After an edit, use the new tag and numbers in its reply. Lines that moved must be shown again before you edit them.
- For a new file in the same patch, put CREATE: and its body under [path]. To move files, use move, which updates imports.
- A refusal changes nothing and usually shows the current rows. Act on it (edit with retry sends the patch again); do not get around it with the shell.`;

export function guidance(): string {
  const outside = isChildAgent()
    ? "- You cannot change files outside the workspace."
    : "- Files outside the workspace have no tags. Change them with replace (path, old, new) or write.";
  return `${EDITING}\n${outside}`;
}
