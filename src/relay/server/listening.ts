import { readFile, rm, writeFile } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { HubSettings } from "../../contract/settings/schema.ts";

/**
 * Returns the URL at which this machine reaches the server. A port that the system has picked is noted in `portFile`
 * and tried first from then on, so that open pages and peers find the next hub too.
 */
export async function listen(
  app: FastifyInstance,
  { a2a: { host, port }, portChosen }: HubSettings,
  portFile: string,
): Promise<string> {
  const isFixed = portChosen && port !== 0;
  const last = isFixed ? 0 : Number(await readFile(portFile, "utf8").catch(() => 0));
  const listensOn = (wanted: number): Promise<boolean> =>
    app.listen({ host, port: wanted }).then(Boolean, () => false);

  if (!last || !(await listensOn(last))) {
    try {
      await app.listen({ host, port });
    } catch (cause) {
      if (portChosen || (cause as NodeJS.ErrnoException).code !== "EADDRINUSE") {
        const advice = "Choose another with TEAM_RELAY_PORT or a2a.port; 0 picks a free one.";
        throw new RelayError(
          "HUB_UNAVAILABLE",
          `Port ${port} on ${host} cannot be used (${messageOf(cause)}). ${advice}`,
          { cause },
        );
      }
      await app.listen({ host, port: 0 });
    }
  }
  const bound = app.server.address() as AddressInfo;
  if (bound.port === port) await rm(portFile, { force: true });
  else await writeFile(portFile, String(bound.port));
  const address = ["0.0.0.0", "::"].includes(bound.address) ? "127.0.0.1" : bound.address;
  return `http://${address.includes(":") ? `[${address}]` : address}:${bound.port}`;
}

/** Calls back once no request has been open for `idleMs`, and `isBusy` says no. Hosts keep a request open. */
export function whenIdle(
  app: FastifyInstance,
  idleMs: number,
  isBusy: () => Promise<boolean>,
  callback: () => void,
): void {
  let open = 0;
  const timer = setTimeout(async () => {
    if (open > 0) return;
    if (await isBusy().catch(() => true)) timer.refresh();
    else if (open === 0) callback();
  }, idleMs).unref();
  app.server.on("request", (_, response) => {
    open += 1;
    response.once("close", () => {
      open -= 1;
      timer.refresh();
    });
  });
}
