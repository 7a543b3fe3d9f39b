import { once } from "node:events";
import { get } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fastifySSE } from "@fastify/sse";
import Fastify from "fastify";
import { expect, it, onTestFinished, vi } from "vitest";
import { readEvents } from "../../../src/client/hub/http.ts";
import { changeFeed } from "../../../src/relay/server/changes.ts";

const PATIENCE_MS = 30_000;

async function serve() {
  const feed = {};
  const engine = { onCommit: (listener) => (feed.commit = (...entries) => listener({ entries })) };
  const app = Fastify({ forceCloseConnections: true });
  onTestFinished(() => app.close());
  await app.register(fastifySSE);
  app.get("/", { sse: "only" }, changeFeed(engine));
  app.server.on("request", (_, response) => (feed.response = response));
  return Object.assign(feed, { url: await app.listen({ host: "127.0.0.1", port: 0 }) });
}

it("tells a burst of commits as each stream's latest position", async () => {
  const { url, commit } = await serve();
  const told = [];
  const { signal } = new AbortController();
  readEvents({ url, token: "" }, "/", signal, (...event) => told.push(event)).catch(() => {});
  await vi.waitFor(() => expect(told).toHaveLength(1), PATIENCE_MS);

  for (let seq = 1; seq <= 20_000; seq++) commit({ stream: seq % 2 ? "odd" : "even", seq });

  await vi.waitFor(() => expect(told).toHaveLength(3), PATIENCE_MS);
  expect(told).toEqual([
    ["ready", {}],
    ["change", { odd: 1 }],
    ["change", { even: 20_000, odd: 19_999 }],
  ]);
});

it("lets go of a reader that has left", async () => {
  const feed = await serve();
  const [reader] = await once(get(feed.url), "response");
  reader.destroy();
  await once(feed.response, "close");
  await nextTurn();
  const write = vi.spyOn(feed.response, "write");

  feed.commit({ stream: "run-1", seq: 1 });

  expect(write).not.toHaveBeenCalled();
});

it("cuts off a reader that has stopped reading", async () => {
  const feed = await serve();
  const [unread] = await once(get(feed.url), "response");
  unread.on("error", () => {});

  await vi.waitFor(() => {
    feed.commit({ stream: "s".repeat(4 * 2 ** 20), seq: 1 });
    expect(feed.response.destroyed).toBe(true);
  }, PATIENCE_MS);
});
