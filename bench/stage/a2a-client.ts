import assert from "node:assert/strict";
import { Agent, type IncomingMessage, request } from "node:http";
import type { Scope } from "./scope.ts";

export const CONNECTIONS = 16;

export interface WireTask {
  id: string;
  contextId: string;
  status: { state: string };
}

export interface A2aClient {
  call<Result>(method: string, params: object): Promise<Result>;
  /** Starts a task in a new context, and returns at once. */
  send(messageId?: string): Promise<WireTask>;
  get(id: string): Promise<WireTask>;
}

/** JSON-RPC by hand, since the SDK's client would cost more than the servers that it measures. */
export function a2aClient(scope: Scope, { url, token }: { url: string; token: string }): A2aClient {
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });
  scope.defer(() => agent.destroy());
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "a2a-version": "1.0",
  };
  const options = {
    host: "127.0.0.1",
    port: new URL(url).port,
    path: "/a2a",
    method: "POST",
    agent,
    headers,
  };

  async function call<Result>(method: string, params: object): Promise<Result> {
    const body = await new Promise<string>((resolve, reject) => {
      const read = (response: IncomingMessage): void => {
        let text = "";
        response.setEncoding("utf8").on("data", (chunk) => {
          text += chunk;
        });
        response.on("end", () => resolve(text)).on("error", reject);
      };
      request(options, read)
        .on("error", reject)
        .end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
    });
    const { result } = JSON.parse(body);
    assert.ok(result, body);
    return result;
  }

  return {
    call,
    async send(messageId = crypto.randomUUID()) {
      const message = {
        messageId,
        role: "ROLE_USER",
        parts: [{ text: "What does median() return for no values?" }],
      };
      const configuration = { returnImmediately: true };
      return (await call<{ task: WireTask }>("SendMessage", { message, configuration })).task;
    },
    async get(id) {
      const task = await call<WireTask>("GetTask", { id });
      assert.equal(task.id, id);
      return task;
    },
  };
}
