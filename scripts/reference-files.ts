import { z } from "zod";
import { errorCatalogue } from "../src/contract/errors.ts";
import { operations } from "../src/contract/operations/index.ts";
import type { Operation } from "../src/contract/operations/operation.ts";
import { teamStart } from "../src/contract/operations/teams.ts";
import { commandTable } from "../src/plugin/commands/table.ts";
import { everydayTools } from "../src/plugin/tools/toolset.ts";

/** Each operation that a model may call is a tool. */
const tools = [
  ["team_start", teamStart] as const,
  ...Object.entries<Operation>(operations).filter(([, { callers }]) => callers.includes("model")),
].map(([name, { summary, input }]) => {
  // The output side is what a model should send. The input side also takes what sloppy ones do send.
  const { properties, required } = z.toJSONSchema(input, {
    io: "output",
    override({ jsonSchema }) {
      delete jsonSchema.minimum;
      delete jsonSchema.maximum;
    },
  });
  return { name, description: summary, parameters: { type: "object", properties, required } };
});

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function argumentsOf({ properties = {}, required = [] }: (typeof tools)[number]["parameters"]): string {
  const described = Object.entries(properties).map(([name, schema]) => {
    const values = typeof schema === "object" && schema.enum ? ` (${schema.enum.join(", ")})` : "";
    return `\`${name}${required.includes(name) ? "" : "?"}\`${values}`;
  });
  return described.join(", ");
}

const manual = `# Tools and slash commands

Generated from the schemas by \`npm run docs:reference\`.

## Slash commands

A command takes effect before any model is asked, so it works when the provider is down.
Do not give your own commands these names, because [one replaces the other](opencode.md).
The [sidebar](dashboard.md) adds \`/team-workers\`, which opens a worker's session.

${table(
  ["command", "does"],
  Object.entries(commandTable).map(([name, description]) => {
    const [does = "", takes = ""] = description.split(": ");
    return [`\`${`/${name} ${takes}`.trim()}\``, does];
  }),
)}

## Tools

The caller is always the session that calls the tool. Results are compact JSON, and a refusal is the tool's error.
\`runId\` and \`roomCode\` may be left out if only one run or room fits. You can give a list as an array, as a JSON string
or as comma-separated text.

Every session sees the tools marked ★. It sees the others after it has joined a room or started a run, or always with
\`"tools": "all"\`. A worker sees only \`relay_room_send\`. \`"toolNames": "namespaced"\` turns \`relay_\` into \`mcp__relay__\`.

${table(
  ["tool", "does", "arguments"],
  tools.map(({ name, description, parameters }) => [
    `\`relay_${name}\`${everydayTools.includes(name) ? " ★" : ""}`,
    description,
    argumentsOf(parameters),
  ]),
)}

## Error codes

The hub answers a refusal with \`{"error": {"code", "message"}}\`. The message names the cause and the next step.

${table(
  ["code", "HTTP", "meaning"],
  Object.entries(errorCatalogue).map(([code, { status, meaning }]) => [
    `\`${code}\``,
    String(status),
    meaning,
  ]),
)}
`;

const catalogue = Object.fromEntries(tools.map(({ name, ...tool }) => [name, tool]));

/** What each generated file should hold. */
export const referenceFiles = {
  "docs/tools.md": manual,
  "src/plugin/tools/catalogue.json": `${JSON.stringify(catalogue, null, 2)}\n`,
};
