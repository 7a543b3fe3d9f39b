/** Past these, input is refused at once. */
export const limits = {
  textBytes: 256 * 1024,
  bodyBytes: 8 * 1024 * 1024,
  jsonDepth: 64,
  planSteps: 100,
  queuedTasks: 200,
  roomMembers: 64,
  undeliveredMessages: 10_000,
} as const;
