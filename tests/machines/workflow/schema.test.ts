import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { renderWorkflowSchema, workflowSchemaFile } from "../../../scripts/settings-reference.ts";
import { stageKinds } from "../../../src/machines/stages/kinds.ts";
import { readWorkflow } from "../../../src/machines/workflow/read.ts";

const read = (file) => readFileSync(file, "utf8").replaceAll("\r\n", "\n");
const manual = read(new URL("../../../docs/workflows.md", import.meta.url));
const examples = [...manual.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);

describe("the JSON Schema for editors", () => {
  it("is current", () => {
    expect(read(workflowSchemaFile), "Run `npm run docs:settings`").toBe(renderWorkflowSchema());
  });

  it("takes the manual's examples, and no option of another kind", () => {
    const schema = z.fromJSONSchema(JSON.parse(read(workflowSchemaFile)));
    for (const text of examples) expect(schema.safeParse(parse(text)).error).toBeUndefined();
    expect(schema.safeParse({ stages: { testing: { kind: "check", quorum: 1 } } }).success).toBe(false);
  });
});

describe("the manual", () => {
  it("has examples that are valid", () => {
    const read = examples.map((text) => readWorkflow({ name: "example", path: "example.yaml", text }));
    expect(read.length).toBeGreaterThan(3);
  });

  it.each(Object.entries(stageKinds))("has the options and outcomes of %s", (name, { options, outcomes }) => {
    const row = manual.split("\n").findLast((line) => line.startsWith(`| \`${name}\` |`));
    for (const word of Object.keys({ ...options.shape, ...outcomes })) expect(row).toContain(`\`${word}\``);
  });
});
