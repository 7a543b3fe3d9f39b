import { fastifySSE } from "@fastify/sse";
import Fastify from "fastify";
import { expect, it, onTestFinished, vi } from "vitest";
import { readEvents } from "../../../src/contract/hub/http.ts";
import { streamChanges } from "../../../src/relay/server/changes.ts";

it("tells a burst of commits as each stream's latest position, and stops listening when the reader leaves", async () => {
  const listeners = new Set();
  const engine = {
    onCommit(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
  const app = Fastify({ forceCloseConnections: true });
  onTestFinished(() => app.close());
  await app.register(fastifySSE);
  app.get("/", { sse: "only" }, (_, reply) => streamChanges(engine, reply));
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const reading = new AbortController();
  const told = [];
  readEvents({ url, token: "" }, "/", reading.signal, (event, data) => told.push([event, data])).catch(
    () => {},
  );
  await vi.waitFor(() => expect(told).toHaveLength(1), 10_000);

  for (let seq = 1; seq <= 20_000; seq++)
    for (const listener of listeners) listener({ entries: [{ stream: seq % 2 ? "odd" : "even", seq }] });

  await vi.waitFor(() => expect(told).toHaveLength(3), 10_000);
  expect(told).toEqual([
    ["ready", {}],
    ["change", { odd: 1 }],
    ["change", { even: 20_000, odd: 19_999 }],
  ]);
  reading.abort();
  await vi.waitFor(() => expect(listeners.size).toBe(0), 10_000);
});
