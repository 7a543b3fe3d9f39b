/** The caller that holds the token in hub.json. Every other is named after its token. */
export const OWNER = "owner";

export function maySee(caller: string, task: { caller: string }): boolean {
  return caller === OWNER || caller === task.caller;
}

/** `maySee`, as a filter on task rows. */
export function seenBy(caller: string): { caller?: string } {
  return caller === OWNER ? {} : { caller };
}
