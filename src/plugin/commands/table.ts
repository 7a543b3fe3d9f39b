/** The slash commands, with the descriptions that OpenCode shows. */
export const commandTable = {
  team: "Plan, build, check and review a task with a team: [--workflow W] [--land M] [--remote] <task>",
  "team-amend": "Change the task of an open or queued run: [run] <text>",
  "team-follow":
    "Start a run that continues from the last one, or from another: [run] [--workflow W] [--land M] <task>",
  "team-queue":
    "Run a task after the open and queued runs, or show the queue: [--workflow W] [--land M] [task]",
  "team-land": "Land an accepted change, commit it, or put it back after an undo: [run] [--as M]",
  "team-undo": "Take a landed change out of your files again: [run]",
  "team-stop": "Stop a team run: [run]",
  "relay-status": "Show a team run, a room, a session's deliveries or an A2A task: [id]",
  "relay-pause": "Hold back deliveries to a session: <sessionID> [reason]",
  "relay-resume": "Deliver to a session again: <sessionID>",
  "relay-replay": "Run a failed, rejected or canceled A2A task again: <taskId>",
} as const;

export type CommandName = keyof typeof commandTable;

export function isCommand(name: string): name is CommandName {
  return Object.hasOwn(commandTable, name);
}

export function typedLine({ name, text }: { name: CommandName; text: string }): string {
  return `/${name} ${text}`.trim();
}
