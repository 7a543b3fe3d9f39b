import type { Colour } from "./rows.ts";

export interface Choice {
  title: string;
  description: string;
  category: string;
  value: string;
}

/** All that the sidebar and its command ask of OpenCode's TUI. */
export interface Screen {
  /** The current theme's value. */
  colour(name: Colour): unknown;
  /** The session that is shown, if any. */
  currentSession(): string | undefined;
  openSession(sessionID: string): void;
  toast(message: string): void;
  /** Shows a list. `onChoice` does not fire if the user closes it. */
  choose(title: string, options: Choice[], onChoice: (value: string) => void): void;
}
