import { AgentCard } from "@a2a-js/sdk";
import { expect, it } from "vitest";
import { startHub } from "./hub.ts";

const fetchCard = (hub, headers = {}) => fetch(`${hub.url}/.well-known/agent-card.json`, { headers });

it("serves a card without a token, which both 1.0 and 0.3 clients can read", async () => {
  const hub = await startHub();
  const card = await (await fetchCard(hub)).json();
  expect(card).toMatchObject({
    url: `${hub.url}/a2a`,
    protocolVersion: "0.3.0",
    security: [{ bearer: [] }],
    securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    skills: [{ id: "session" }, { id: "team" }],
  });
  expect(card.supportedInterfaces.map(Object.values)).toEqual([
    [`${hub.url}/a2a`, "JSONRPC", "1.0"],
    [`${hub.url}/a2a/rest`, "HTTP+JSON", "1.0"],
    [`${hub.url}/a2a`, "JSONRPC", "0.3"],
  ]);
  expect(JSON.stringify(card)).not.toContain("shop");
});

it("gives a 1.0 client no field that 1.0 lacks", async () => {
  const card = await (await fetchCard(await startHub(), { "a2a-version": "1.0" })).json();
  expect(AgentCard.fromJSON(card)).toMatchObject({
    ...card,
    securitySchemes: { bearer: { scheme: { $case: "httpAuthSecurityScheme" } } },
  });
});

it("lets the card be cached", async () => {
  const hub = await startHub();
  const { headers } = await fetchCard(hub);
  expect(headers.get("cache-control")).toContain("max-age");
  expect((await fetchCard(hub, { "if-none-match": headers.get("etag") })).status).toBe(304);
});

it("gives publicUrl for a hub behind a proxy", async () => {
  const hub = await startHub({ settings: { a2a: { publicUrl: "https://relay.test/team/" } } });
  expect((await (await fetchCard(hub)).json()).url).toBe("https://relay.test/team/a2a");
});

it("is gone with a2a.enabled false, and nothing else is", async () => {
  const hub = await startHub({ settings: { a2a: { enabled: false } } });
  const headers = { authorization: `Bearer ${hub.token}` };
  const statusOf = async (path, method = "GET") => (await fetch(hub.url + path, { method, headers })).status;
  expect([
    await statusOf("/.well-known/agent-card.json"),
    await statusOf("/a2a", "POST"),
    await statusOf("/a2a/rest/tasks"),
  ]).toEqual([404, 404, 404]);
  expect([
    await statusOf("/health"),
    await statusOf("/ready"),
    await statusOf("/api/run_list", "POST"),
  ]).toEqual([200, 200, 200]);
});
