import { symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import {
  findWorkflowFile,
  listWorkflowFiles,
  readPromptFile,
  readWorkflowFile,
  sentWorkflowFile,
} from "../../src/client/workflow-files.ts";
import { readWorkflow } from "../../src/machines/workflow/read.ts";
import { folders, refusal } from "./settings/folders.ts";

const projects = "app/.opencode/team-relay";
const users = "config/opencode/team-relay";
const TEXT =
  "description: Prüfen\nstages:\n  building:\n    kind: implement\n    brief: |\n      One.\n      Two.\n";

const read = (name, place) => readWorkflow(readWorkflowFile(findWorkflowFile(name, place)));

describe("finding a workflow", () => {
  it("takes the project's before the user's, and the user's before a built-in one, also from a subfolder", () => {
    const place = folders({
      [`${projects}/mine.yml`]: TEXT,
      [`${projects}/._mine.yaml`]: "",
      [`${projects}/notes.md`]: "",
      [`${users}/mine.yaml`]: TEXT,
      [`${users}/solo.YAML`]: TEXT,
      "app/src/a.js": "",
    });

    const found = listWorkflowFiles({ ...place, project: place.path("app/src") });

    expect(found.slice(0, 2)).toMatchObject([
      { name: "mine", source: "project" },
      { name: "solo", source: "user" },
    ]);
    expect(new Set(found.slice(2).map(({ source }) => source))).toEqual(new Set(["built-in"]));
    expect(found.filter(({ name }) => name === "solo")).toHaveLength(1);
  });

  it("reads the built-in ones like any other", () => {
    const place = folders();
    const names = listWorkflowFiles(place).map(({ name }) => read(name, place).workflow.name);
    expect(names).toEqual(expect.arrayContaining(["ask", "panel", "solo", "team"]));
  });

  it("names the nearest one, or the file that has the wrong ending", () => {
    const place = folders({ [`${projects}/mine.yaml.txt`]: TEXT });
    expect(refusal(() => read("pannel", place)).message).toContain("Did you mean panel?");
    expect(refusal(() => read("mine", place)).message).toContain("mine.yaml.txt would have to end in .yaml");
  });

  it.each([
    ["app/.opencode/workflows", projects],
    ["app/.opencode", projects],
    [`${projects}/workflows`, projects],
    ["config/opencode/workflows", users],
  ])("says where a file in %s belongs", (wrong, right) => {
    const place = folders({ [`${wrong}/mine.yml`]: TEXT });
    expect(refusal(() => read("mine", place)).message).toContain(
      `Move ${place.path(`${wrong}/mine.yml`)} to ${place.path(right)}.`,
    );
  });

  it("asks for the name when it is given a path", () => {
    const place = folders({ [`${projects}/mine.yaml`]: TEXT });
    expect(refusal(() => read(".opencode/team-relay/mine.yaml", place)).message).toContain("its name, mine,");
  });
});

describe("a file as people save it", () => {
  it.each([
    ["a BOM", `\uFEFF${TEXT}`],
    ["CRLF", TEXT.replaceAll("\n", "\r\n")],
    ["CR", TEXT.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\uFEFF${TEXT}`, "utf16le")],
    ["UTF-16, big-endian", Buffer.from(`\uFEFF${TEXT}`, "utf16le").swap16()],
  ])("is the same with %s", (_, content) => {
    const clean = read("mine", folders({ [`${projects}/mine.yaml`]: TEXT }));
    expect(read("mine", folders({ [`${projects}/mine.yaml`]: content }))).toEqual(clean);
  });

  it.each([
    [{ "mine.yaml": Buffer.from(TEXT, "latin1") }, "Save it as UTF-8"],
    [{ "mine.yaml": "#".repeat(70_000) }, "larger than the limit of 64 KiB"],
    [{ "mine.yaml": TEXT, "mine.yml": TEXT }, "mine.yml exists too"],
    [{ "mine.yaml/inside": TEXT }, "It is not a file"],
  ])("is refused with the cause, and stops no other: %#", (files, cause) => {
    const place = folders();
    for (const [name, content] of Object.entries(files)) place.write(`${projects}/${name}`, content);

    expect(refusal(() => read("mine", place)).message).toContain(cause);
    expect(read("team", place).workflow.name).toBe("team");
  });
});

describe("a prompt file", () => {
  function prompts(folder) {
    const place = folders({
      [`${folder}/mine.yaml`]: TEXT,
      "app/docs/review.md": "\uFEFFBe strict.\r\n",
      "app/.env": "KEY=1",
      "diary.md": "Dear diary",
    });
    symlinkSync(place.path("diary.md"), place.path("app/link.md"));
    symlinkSync(place.path("app/.env"), place.path("app/env.md"));
    return (file) => readPromptFile(findWorkflowFile("mine", place), file, 3, place.project);
  }

  it("is found from the workflow's folder", () => {
    expect(prompts(projects)("../../docs/review.md")).toBe("Be strict.");
    expect(prompts(users)("../../../diary.md")).toBe("Dear diary");
  });

  it("is refused with the place where it was looked for", () => {
    expect(refusal(() => prompts(projects)("docs/review.md")).message).toMatch(
      /There is no .+team-relay\/docs\/review\.md\. A path starts at the workflow's folder/,
    );
  });

  it("may not be named by a workflow that was sent as text, which learns nothing of what exists", () => {
    const { project } = folders({ "app/docs/review.md": "Be strict.", "diary.md": "Dear diary" });
    const sent = sentWorkflowFile({ name: "own", text: TEXT }, project);

    for (const file of ["../../docs/review.md", "../../../diary.md", "../../../absent.md"])
      expect(refusal(() => readPromptFile(sent, file, 3, project)).message).toMatch(/may name no file/);
  });

  it.each(["../../../diary.md", "../../link.md", "../../.env", "../../env.md"])(
    "of a project's workflow may not be %s",
    (file) => {
      expect(refusal(() => prompts(projects)(file)).message).toMatch(/line 3: .* inside the project/);
    },
  );
});
