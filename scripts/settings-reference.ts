import { itemOf, type JsonSchema, keysOf, settingsJsonSchema } from "../src/contract/settings/json-schema.ts";
import { userOnlyKeys } from "../src/contract/settings/schema.ts";
import { workflowJsonSchema } from "../src/machines/workflow/schema.ts";

export const schemaFile = new URL("../team-relay.schema.json", import.meta.url);
export const workflowSchemaFile = new URL("../team-relay-workflow.schema.json", import.meta.url);
export const manualFile = new URL("../docs/settings.md", import.meta.url);

export function renderSchema(): string {
  const { $schema, properties, ...rest } = settingsJsonSchema();
  const schema = {
    $schema,
    title: "Team Relay settings",
    // VS Code reads these two.
    allowComments: true,
    allowTrailingCommas: true,
    ...rest,
    properties: {
      $schema: { type: "string", description: "Where an editor finds this schema." },
      ...properties,
    },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}

export function renderWorkflowSchema(): string {
  return `${JSON.stringify(workflowJsonSchema(), null, 2)}\n`;
}

/** The manual with fresh tables between its `generated` markers. */
export function renderManual(manual: string): string {
  const keys = keysOf(settingsJsonSchema()).filter(([, { properties }]) => !properties);
  const isUserOnly = ([path]: [string, JsonSchema]): boolean =>
    userOnlyKeys.includes(path.replace(/\..*/, ""));
  const tables = { team: keys.filter((key) => !isUserOnly(key)), hub: keys.filter(isUserOnly) };
  return Object.entries(tables).reduce((text, [name, rows]) => {
    const block = new RegExp(`(<!-- generated: ${name} -->).*?(<!-- end -->)`, "s");
    if (!block.test(text)) throw new Error(`docs/settings.md has lost the markers of its ${name} table.`);
    return text.replace(block, (_, start, end) => [start, ...table(rows), end].join("\n"));
  }, manual);
}

function table(keys: readonly [string, JsonSchema][]): string[] {
  const rows = keys.map(([path, schema]) => {
    const key = path.replace(/^roles\.\w+/, "roles.<role>").replace(".pairs.", ".pairs[].");
    const preset = schema.default === undefined ? "" : `\`${JSON.stringify(schema.default)}\``;
    return `| \`${key}\` | ${kindOf(schema)} | ${preset} | ${schema.description} |`;
  });
  return ["| key | value | default | meaning |", "|---|---|---|---|", ...new Set(rows)];
}

function kindOf(schema: JsonSchema): string {
  if (itemOf(schema)) return "list";
  if (schema.enum) return schema.enum.map((value) => `\`"${value}"\``).join(", ");
  return schema.title ?? String(schema.type);
}
