import type { AddressInfo } from "node:net";
import { AgentCard, Task } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";

// The official SDK's server, as its samples assemble it. It checks no token and keeps nothing on disk.

const card = AgentCard.fromJSON({
  name: "Baseline",
  version: "1",
  supportedInterfaces: [{ url: "http://127.0.0.1/a2a", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: {},
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
});

/** Accepts the task and does no more, like the host on the other side. */
const executor: AgentExecutor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const status = { state: "TASK_STATE_SUBMITTED", timestamp: new Date().toISOString() };
    bus.publish(
      AgentEvent.task({ ...Task.fromJSON({ id: taskId, contextId, status }), history: [userMessage] }),
    );
  },
  cancelTask: async () => {},
};

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
const server = express()
  .use("/a2a", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(0, "127.0.0.1", () => process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
process.on("disconnect", () => process.exit());
