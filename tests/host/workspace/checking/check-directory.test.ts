import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, write } from "../sandbox.ts";

/** A run whose setup is `npm install`, which runs this script. */
async function installingWith(script: string, files: Record<string, string>) {
  const box = sandbox({ ".gitignore": "node_modules/\nvendor/\nout/\n", schema: "good", ...files });
  write(box.top, { "bin/npm": `#!/bin/sh\n${script}` });
  chmodSync(join(box.top, "bin/npm"), 0o755);
  const variables = { PATH: `${box.top}/bin:${box.env.PATH}` };
  const run = await box.startDetected({ variables, settings: { setup: ["npm install"] } });
  return { ...run, output: async (check) => (await run.check({ checks: [check] })).checks[0].output };
}

test.each([
  ["out", "{}"],
  ["node_modules", '{"scripts": {"postinstall": "generate"}}'],
])("what an install generates in %s follows the change", async (folder, manifest) => {
  const run = await installingWith(`mkdir -p ${folder}; cp schema ${folder}`, { "package.json": manifest });
  expect(await run.output(`cat ${folder}/schema`)).toBe("good");
  await run.step({ schema: "broken" });
  expect(await run.output(`cat ${folder}/schema`)).toBe("broken");
});

test("what an install fetched stays, and what a check built goes", async () => {
  const run = await installingWith("mkdir vendor; cp schema vendor", { "src/a": "", "src/b": "" });
  const check = "mkdir -p out; cp src/* out; ls out; cat vendor/schema";
  expect(await run.output(check)).toBe("a\nb\ngood");
  await run.step({ "src/b": null, schema: "changed" });
  expect(await run.output(check)).toBe("a\ngood");
});

test("carried files and Cargo's cache outlast a check, and nothing beside them does", async () => {
  const box = sandbox({ ".gitignore": "local/\ntarget/\n", "java/pom": "" });
  write(box.root, { "local/key": "" });
  const run = await box.startDetected({ settings: { carry: ["local/key"] } });
  const left = "local/stale target/.rustc_info.json java/target/A.class";
  await run.check({ checks: [`mkdir target java/target; touch ${left}`] });
  const { checks } = await run.check({ checks: [`ls local/key ${left} 2>/dev/null`] });
  expect(checks[0].output).toBe("local/key\ntarget/.rustc_info.json\n");
});
