import { readEvents } from "../../src/client/hub/http.ts";
import type { Hub } from "./home.ts";
import type { Scope } from "./scope.ts";

/** Reads one of the hub's streams until the scope ends, and resolves once it is open. An early end is an error. */
export function follow(
  scope: Scope,
  hub: Hub,
  path: string,
  errors: unknown[],
  listener: (data: unknown) => void,
): Promise<void> {
  const reading = new AbortController();
  scope.defer(() => reading.abort());
  return new Promise((resolve, reject) => {
    const ended = (cause?: unknown): void => {
      if (reading.signal.aborted) return;
      const error = new Error(`The hub ended the stream ${path}.`, { cause });
      errors.push(error);
      reject(error);
    };
    const take = (event: string, data: unknown): void => (event === "ready" ? resolve() : listener(data));
    readEvents(hub, path, reading.signal, take).then(ended, ended);
  });
}
