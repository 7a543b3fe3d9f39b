import { join } from "node:path";
import { fastify } from "fastify";
import { beforeEach, expect, it, onTestFinished } from "vitest";
import { listen } from "../../../src/relay/server/listening.ts";
import { temporaryFolder } from "../../rig/files.ts";

let folder: string;
beforeEach(() => {
  folder = temporaryFolder();
});

async function start(port: number, portChosen: boolean, file = "hub.port") {
  const app = fastify();
  onTestFinished(() => app.close());
  const url = await listen(app, { a2a: { host: "127.0.0.1", port }, portChosen }, join(folder, file));
  return { port: Number(new URL(url).port), stop: () => app.close() };
}

async function portOfOneStart(port: number, portChosen: boolean) {
  const hub = await start(port, portChosen);
  await hub.stop();
  return hub.port;
}

it("takes again the port that the system picked", async () => {
  expect(await portOfOneStart(0, true)).toBe(await portOfOneStart(0, true));
});

it("stays on the port to which it gave way, although the default has come free", async () => {
  const other = await start(0, true, "other.port");
  const first = await portOfOneStart(other.port, false);
  await other.stop();

  expect(first).not.toBe(other.port);
  expect(await portOfOneStart(other.port, false)).toBe(first);
});

it("takes another port when its last is in use", async () => {
  const last = await portOfOneStart(0, true);
  await start(last, true, "other.port");

  expect(await portOfOneStart(0, true)).not.toBe(last);
});

it("takes a port that the user chose in place of its last, and does not keep it once that is unset", async () => {
  const others = [await start(0, true, "one.port"), await start(0, true, "two.port")];
  await portOfOneStart(0, true);
  for (const other of others) await other.stop();
  const [chosen, usual] = others.map(({ port }) => port);

  expect(await portOfOneStart(chosen, true)).toBe(chosen);
  expect(await portOfOneStart(usual, false)).toBe(usual);
});
