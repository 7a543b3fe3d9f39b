import { expect, test } from "vitest";
import { call, defaultVersion, eventually, fixSum, useRig } from "../rig/index.ts";

const rig = useRig({ plugin: false, config: { permission: { edit: "ask", question: "allow" } } });

const find = async (kind, id, directory) => (await rig.opencode()).findRequest({ kind, id, directory });

test("a permission request can be rejected, and is then gone", async () => {
  const project = await rig.project();
  rig.script({ other: [fixSum] });
  await (await project.session()).promptAsync("Fix the sum");
  const { id } = (await rig.waitForPermission()).properties;

  await (await find("permission", id, project.dir)).reply({ reply: "reject" });

  expect(await find("permission", id, project.dir)).toBeUndefined();
  await rig.waitForEvent(
    ({ type, properties }) => type === "permission.replied" && properties.reply === "reject",
  );
  expect(project.read("sum.js")).toContain("a - b");
});

test("questions take one choice, several, or the user's own words", async () => {
  const project = await rig.project();
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  const questions = [
    { question: "One?", header: "One", options, multiple: false },
    { question: "Some?", header: "Some", options, multiple: true },
    { question: "Else?", header: "Else", options, multiple: false },
  ];
  rig.script({ other: [call("question", { questions }), "Thanks."] });
  await (await project.session()).promptAsync("Ask me");
  const { properties } = await rig.waitForQuestion();

  const request = await find("question", (properties.form ?? properties).id, project.dir);
  await request.reply({ answers: [["Blue"], ["Red", "Blue"], ["Green"]] });

  expect(request.questions).toMatchObject(questions.map(({ header: _, ...question }) => question));
  const result = await eventually(() => rig.requests.at(-1).toolResults[0]);
  expect(result).toContain('"One?"="Blue", "Some?"="Red, Blue", "Else?"="Green"');
});

test.runIf(defaultVersion === 2)("a form gets each answer in the type of its field", async () => {
  const project = await rig.project();
  const fields = [
    { key: "sure", type: "boolean", title: "Sure?" },
    { key: "count", type: "integer", title: "How many?" },
    { key: "size", type: "string", options: [{ value: "xl", label: "Large" }] },
  ];
  const path = `/api/session/${(await project.session()).id}/form`;
  const { data } = await rig.request("POST", path, { body: { title: "Order", fields } });

  await (await find("question", data.id, project.dir)).reply({ answers: [["no"], ["3"], ["Large"]] });

  const { properties } = await rig.waitForEvent("form.replied");
  expect(properties.answer).toEqual({ sure: false, count: 3, size: "xl" });
});
