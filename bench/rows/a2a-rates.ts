import { fork } from "node:child_process";
import { once } from "node:events";
import type { Finding, Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { type A2aClient, a2aClient, CONNECTIONS } from "../stage/a2a-client.ts";
import { openHome, program, startHub } from "../stage/home.ts";
import type { Scope } from "../stage/scope.ts";
import { connectHost } from "../stage/simulated-host.ts";

const SENDS = 1000;
const GETS = 5000;

/** Both servers accept tasks that nobody then works on, and are asked for the latest thousand in turn. */
export const a2aRates: Row = async ({ scope, driver, samples = 15 }) => {
  const hub = await startHub(openHome(scope, driver));
  await connectHost(scope, hub, "a2a", { pace: () => new Promise(() => {}) });
  const ours = loadsOn(a2aClient(scope, hub));
  const theirs = loadsOn(a2aClient(scope, { url: await startSdkServer(scope), token: "unchecked" }));

  async function compare(method: keyof typeof ours, atLeast: number): Promise<Finding> {
    const arms = { samples: ours[method], baseline: theirs[method] };
    // Both compilers need a few thousand calls.
    await interleave(2, arms);
    const what = `${method}, ${CONNECTIONS} connections`;
    return { what, unit: "a second", ...(await interleave(samples, arms)), target: { on: "ratio", atLeast } };
  }
  return [await compare("SendMessage", 0.6), await compare("GetTask", 1)];
};

function loadsOn(client: A2aClient): Record<"SendMessage" | "GetTask", () => Promise<number>> {
  const ids: string[] = [];
  return {
    SendMessage: () =>
      rateOf(SENDS, async (index) => {
        ids[index] = (await client.send()).id;
      }),
    GetTask: () => rateOf(GETS, (index) => client.get(ids[index % SENDS] ?? "")),
  };
}

async function rateOf(count: number, call: (index: number) => Promise<unknown>): Promise<number> {
  let next = 0;
  const connection = async (): Promise<void> => {
    while (next < count) await call(next++);
  };
  return (1000 * count) / (await timed(() => Promise.all(Array.from({ length: CONNECTIONS }, connection))));
}

async function startSdkServer(scope: Scope): Promise<string> {
  const server = fork(program("sdk-server"), { env: { ...process.env, NODE_ENV: "production" } });
  scope.defer(() => server.kill());
  const [url] = await once(server, "message", { signal: AbortSignal.timeout(60_000) });
  return url;
}
