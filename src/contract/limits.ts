/** Past these, input is refused at once. */
export const limits = {
  textBytes: 256 * 1024,
  bodyBytes: 8 * 1024 * 1024,
  /** Encoded, it still fits in one event of the A2A SDK's clients, which take 4 MiB. */
  sentPatchBytes: 2 * 1024 * 1024,
  jsonDepth: 64,
  planSteps: 100,
  queuedTasks: 200,
  roomMembers: 64,
  undeliveredMessages: 10_000,
} as const;

/** How long a run that did not deliver its change keeps its worktrees, for the user to look into. */
export const WORKTREES_KEPT_DAYS = 3;
