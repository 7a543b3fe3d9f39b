/** A model's call of one of the relay's tools. */
export interface ToolCall {
  /** The operation. */
  name: string;
  /** The model's arguments, unchecked. */
  given: Record<string, unknown>;
  sessionID: string;
  agent: string;
  /** The same if OpenCode runs the call again. */
  callId: string;
  /** True only if a user said yes to this very question. `subject` is its beginning, without the reason. */
  confirm(question: string, subject: string): Promise<boolean>;
}

/** An argument that names something, in whatever letter case the model wrote it. Empty if it is missing. */
export function wordOf(argument: unknown): string {
  return String(argument ?? "")
    .trim()
    .toLowerCase();
}
