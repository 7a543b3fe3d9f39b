import { createHash } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { attachableTypes } from "../contract/tasks.ts";
import { version as relayVersion } from "../contract/version.ts";
import { charts } from "../machines/charts.ts";
import { STATECHART_EXTENSION, type Version } from "./call.ts";
import { textualTypes } from "./parts.ts";

const skills = [
  {
    id: "session",
    name: "OpenCode session",
    description:
      "Gives a message to an OpenCode session and streams its reply. Message metadata may name a `sessionId` or a `project`. Without `sessionId`, a context gets a session of its own and keeps it.",
    tags: ["coding", "opencode"],
    examples: ["Explain what sum.js does."],
  },
  {
    id: "team",
    name: "OpenCode team",
    description:
      'Has a change planned, built, checked and reviewed, and returns the report and the patch. Set `skill: "team"` in the message metadata. It may also name `workflow`, `land` (`patch` changes nothing in the project), `model`, `budget` and `queue`. The team may ask back. A message to a working task amends it, and one with its `contextId` or in `referenceTaskIds` follows a finished one up.',
    tags: ["coding", "review", "team"],
    examples: ["Make the failing test pass."],
    inputModes: textualTypes,
    outputModes: ["text/plain", "text/x-diff"],
  },
];

/** A client that does not say 1.0 may be either kind, so its card also has the fields of 0.3. With `projects`, it is the extended card. */
export function agentCard(baseUrl: string, version: Version, projects?: string[]): object {
  const url = `${baseUrl}/a2a`;
  const bearer = { httpAuthSecurityScheme: { scheme: "Bearer" } };
  const card = {
    name: "Team Relay",
    description:
      "Hands coding tasks to OpenCode: to one session, or to a team that plans, builds, checks and reviews.",
    version: relayVersion,
    supportedInterfaces: [
      { url, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      { url: `${url}/rest`, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
      { url, protocolBinding: "JSONRPC", protocolVersion: "0.3" },
    ],
    capabilities: {
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: true,
      extensions: [
        {
          uri: STATECHART_EXTENSION,
          description: "Snapshots, journals and definitions of the statecharts behind a task.",
          required: false,
          params: { machines: Object.keys(charts), ...(projects && { projects }) },
        },
      ],
    },
    securitySchemes: { bearer },
    securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    defaultInputModes: [...textualTypes, ...attachableTypes],
    defaultOutputModes: ["text/plain"],
    skills,
  };
  if (version === "1.0") return card;
  return {
    ...card,
    url,
    protocolVersion: "0.3.0",
    preferredTransport: "JSONRPC",
    securitySchemes: { bearer: { ...bearer, type: "http", scheme: "bearer" } },
    security: [{ bearer: [] }],
    supportsAuthenticatedExtendedCard: true,
  };
}

export function sendCard({ headers }: FastifyRequest, reply: FastifyReply, card: object): FastifyReply {
  const body = JSON.stringify(card);
  const etag = `"${createHash("sha256").update(body).digest("base64url")}"`;
  reply.headers({ etag, "cache-control": "public, max-age=300", vary: "A2A-Version" });
  return headers["if-none-match"]?.includes(etag)
    ? reply.code(304).send()
    : reply.type("application/json").send(body);
}
