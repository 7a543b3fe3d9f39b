import { join } from "node:path";
import type { Home } from "../../contract/home.ts";

// Every OpenCode loads this file, so it imports nothing heavy.

/** Holds a file for each session that is a worker's. The sandbox hides it. */
export function workersFolder(home: Home): string {
  return join(home.root, "workers");
}

export function workerFile(home: Home, sessionID: string): string {
  return join(workersFolder(home), `${encodeURIComponent(sessionID)}.json`);
}
