/** Where this Pi stands in a tree of agents. */

/** Whether another agent started this one. Anything but a plain 0 counts, so that a slip confines. */
export function isChildAgent(): boolean {
  return Number(process.env.RLM_DEPTH ?? 0) !== 0;
}

/** Whether it may start no children. The server holds it to that, whatever these variables say. */
export function isLeaf(): boolean {
  return Number(process.env.RLM_DEPTH || 0) >= Number(process.env.RLM_MAX_DEPTH || Infinity);
}
