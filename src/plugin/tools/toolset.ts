/** What an ordinary session sees. Every description is paid for in each of its model requests. */
export const everydayTools = [
  "room_create",
  "room_join",
  "room_send",
  "team_start",
  "team_status",
  "team_intervene",
];

export interface Tool {
  /** As the model sees it, with the prefix. */
  readonly id: string;
  /** The operation behind it. */
  readonly name: string;
  readonly description: string;
  readonly parameters: { type: string; properties: object };
}

export interface Toolset {
  /** What every tool's id begins with. */
  readonly prefix: string;
  readonly tools: readonly Tool[];
  /** The ids of the tools that a session sees only once it is in a room or a run. */
  readonly hidden: string[];
}
