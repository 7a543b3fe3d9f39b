import { describe, expect, it } from "vitest";
import { readWorkflow } from "../../../src/machines/workflow/read.ts";
import { refusal } from "../../client/settings/folders.ts";

const read = (text) => readWorkflow({ name: "mine", path: "mine.yaml", text });
/** The first stage is on line 2. */
const stages = (...lines) => `stages:\n${lines.map((line) => `  ${line}\n`).join("")}`;
const BUILD = "building: { kind: implement }";
const withRole = (role, stage = BUILD) => `roles:\n  ${role}\n${stages(stage)}`;

describe("a workflow file", () => {
  it("gives its stages in order with their defaults, and the roles and commands that they use", () => {
    const found = read(`description: Reviewed by two
roles:
  security: { access: read, model: openai/gpt-5, prompt: Look only for injection. }
  planner: { prompt: Nothing. }
${stages(BUILD, "tidying: { kind: run, command: npm run format }", "testing: { kind: check, commands: npm test }", "auditing: { kind: review, roles: [reviewer, security] }")}`);

    expect(found).toMatchObject({
      description: "Reviewed by two",
      commands: ["npm run format", "npm test"],
      changesFiles: true,
      runsProjectChecks: false,
      roles: [
        { name: "implementer" },
        { name: "reviewer" },
        { name: "security", model: "openai/gpt-5", line: 3 },
      ],
    });
    expect(found.workflow.stages).toEqual([
      { name: "building", kind: "implement", role: "implementer" },
      { name: "tidying", kind: "run", command: "npm run format" },
      { name: "testing", kind: "check", commands: ["npm test"] },
      { name: "auditing", kind: "review", roles: ["reviewer", "security"], quorum: "all" },
    ]);
  });

  it.each([
    ["./docs.md", { file: "./docs.md" }],
    ['"@prompts/docs.txt"', { file: "prompts/docs.txt" }],
    ['"{file:my docs.md}"', { file: "my docs.md" }],
    ["Follow STYLE.md", "Follow STYLE.md"],
  ])("reads the prompt %s as %j", (written, prompt) => {
    expect(read(withRole(`implementer: { prompt: ${written} }`)).roles[0].prompt).toEqual(prompt);
  });

  it.each([
    [
      "anchors and merge keys",
      stages(BUILD, "one: &same { kind: review }", "two: { <<: *same, brief: Again. }"),
    ],
    [
      "a fixer of its own",
      stages(
        BUILD,
        "testing: { kind: check, on: { passed: landing, failed: fixing } }",
        "fixing: { kind: implement, on: { merged: testing } }",
      ),
    ],
    [
      "a check both before and after a change",
      stages("before: { kind: check }", BUILD, "after: { kind: check }"),
    ],
    [
      "a brief that inserts a stage which sends work back",
      stages('building: { kind: implement, brief: "{{ testing }}" }', "testing: { kind: check }"),
    ],
    ["a failure that ends the run", stages(BUILD, "testing: { kind: check, on: { failed: failed } }")],
    ["an empty description and no roles", `description:\nroles:\n${stages(BUILD)}`],
  ])("may have %s", (_, text) => {
    expect(read(text).changesFiles).toBe(true);
  });
});

it.each([
  ["", 1, "It is empty"],
  ["# only a comment\n", 1, "It is empty"],
  ["just words", 1, "must be an object with keys among description, roles, stages"],
  ["description: x\n", 1, "stages is missing"],
  ["description: x\nstages: {}\n", 2, "It has no stage"],
  [`description: x\nstage:\n  ${BUILD}`, 2, '"stage" is not a key of a workflow. Did you mean stages?'],
  ["stages:\n  - kind: implement\n", 1, "stages is a list, but must map each stage's name"],
  [`\`\`\`yaml\n${stages(BUILD)}\`\`\`\n`, 1, "Remove the Markdown fence"],
  [`stages:\n\t${BUILD}\n`, 2, "tabs"],
  [`stages:\n\u00A0\u00A0${BUILD}\n`, 2, "no-break space"],
  [stages("building:\u00A0{ kind: implement }"), 2, "no-break space"],
  [stages(BUILD, BUILD), 3, "given twice"],
  [`${stages(BUILD)}---\n${stages(BUILD)}`, 3, "one workflow"],
  [stages("tidying:", "  kind: run", "  command: ! grep -r TODO src"), 4, "leading !"],
  [stages("building: implement"), 2, "must be a mapping such as"],
  [stages(BUILD, "testing: { kind: chek }"), 3, '"chek" is not a kind of stage. Did you mean check?'],
  [stages("landed: { kind: land }"), 2, '"land" is not a kind of stage'],
  [stages("building: { role: implementer }"), 2, "The stage building has no kind"],
  [
    stages(BUILD, "auditing:", "  kind: review", "  role: reviewer"),
    5,
    '"role" is not an option of review. Did you mean roles?',
  ],
  [
    stages("building: { kind: implement, brief: Be short, and be right }"),
    2,
    "text with a comma needs quotes",
  ],
  [stages("building:", "  kind: implement", "  brief: {{task}}"), 4, "must be text in quotes"],
  [stages("building:", "  kind: implement", "  brief: {{task}} in few lines"), 4, "YAML reads {{ as"],
  [stages("building: { kind: implement, brief: Do {{task}} now }"), 2, "YAML reads {{ as"],
  [stages("building:", "  kind: implement", "  brief: `sum` must stay"), 4, "a leading ` a meaning"],
  [stages("tidying:", "  kind: run", '  command: "$GO" fmt'), 4, 'a leading " a meaning'],
  [stages("tidying:", "  kind: run", "  command: [ -f a ] && fmt"), 4, "a leading [ a meaning"],
  [`name: mine\n${stages(BUILD)}`, 1, "The file's name is the workflow's"],
  [`maxRounds: 5\n${stages(BUILD)}`, 1, "belongs in team-relay.json"],
  [stages("building: { kind: implement, model: a/b }"), 2, "an option of a role, under `roles`"],
  [stages("building: { kind: implement, prompt: Be short. }"), 2, "use `brief`"],
  [withRole("security: { access: read }"), 2, "No stage uses the role security. Name it in"],
  [withRole("implementor: { model: a/b }"), 2, "Did you mean implementer?"],
  [stages("tidying: { kind: run }"), 2, "stages.tidying.command is missing"],
  [stages("tidying: { kind: run, command: true }"), 2, "is true, but must be text in quotes"],
  [stages('tidying: { kind: run, command: "a\\nb" }'), 2, "must be one line"],
  [stages(BUILD, "testing: { kind: check, commands: [] }"), 3, "must name a command"],
  [
    stages(BUILD, "auditing: { kind: review, roles: [reviwer] }"),
    3,
    'no role "reviwer". Did you mean reviewer?',
  ],
  [stages(BUILD, "auditing: { kind: review, roles: [reviewer, reviewer] }"), 3, "each once"],
  [stages(BUILD, "auditing: { kind: review, quorum: 2 }"), 3, "more than the number of its roles"],
  [
    stages(BUILD, "testing:", "  kind: check", "  on:", "    fail: building"),
    6,
    '"fail" is not an outcome of check. Did you mean failed?',
  ],
  [
    stages("building: { kind: implement, on: { disputed: failed } }"),
    2,
    "disputed cannot happen, since no reproduce stage comes before building.",
  ],
  [
    stages(BUILD, "testing: { kind: check, on: { failed: bulding } }"),
    3,
    'no stage "bulding". Did you mean building?',
  ],
  [stages("building: { kind: implement, on: { merged: final-acceptance-pass } }"), 2, "There is no stage"],
  [stages("building: { kind: implement, on: { merged: confirming } }"), 2, "There is no stage"],
  [
    stages("planning: { kind: plan }", 'building: { kind: implement, brief: "{{planing}}" }'),
    3,
    "Did you mean planning?",
  ],
  [
    stages('planning: { kind: plan, brief: "{{building}}" }', BUILD),
    2,
    "nor a stage that can come before planning",
  ],
  [stages(`building: { kind: implement, brief: "${"{{task}}".repeat(21)}" }`), 2, "up to 20 placeholders"],
  ...["landing", "done", "task", "constructor"].map((name) => [
    stages(`${name}: { kind: ask }`),
    2,
    "is reserved",
  ]),
  ...["a.b", "2", "two words", "__proto__", "x".repeat(41)].map((name) => [
    stages(`${name}: { kind: ask }`),
    2,
    "cannot name a stage",
  ]),
  ...["reviewer-2", "Security"].map((name) => [withRole(`${name}: {}`), 2, "cannot name a role"]),
  ...["manager", "user", "constructor"].map((name) => [withRole(`${name}: {}`), 2, "is reserved"]),
  [withRole("docs: { promt: Write. }"), 2, "Did you mean prompt?"],
  [withRole("docs: { prompt: { path: a.md } }"), 2, "must be text, { file: <path> } or { agent: <name> }"],
  [withRole("docs: { access: all }"), 2, "must be read or write"],
  [withRole("docs: { model: gpt-5 }"), 2, 'must be one "provider/model"'],
  [
    withRole("docs: { access: read }", "building: { kind: implement, role: docs }"),
    4,
    "the role docs may only read",
  ],
  [stages("building: { kind: implement, role: reviewer }"), 2, "the role reviewer may only read"],
  [stages("auditing: { kind: review }", BUILD, "again: { kind: review }"), 2, "nothing to judge"],
  [
    stages("building: { kind: implement, on: { merged: landing } }", "asking: { kind: ask }"),
    3,
    "No outcome leads to the stage asking",
  ],
  [stages("building: { kind: implement, on: { merged: failed } }"), 1, "no run could succeed"],
  [
    stages(BUILD, "testing: { kind: check, on: { passed: building } }"),
    3,
    "testing → building → testing spends no round",
  ],
  [
    stages(BUILD, "testing: { kind: check }", "tidying: { kind: run, command: fmt }"),
    4,
    "What tidying changes could land without passing the project's checks",
  ],
  [stages(BUILD, "testing: { kind: check, on: { failed: landing } }"), 2, "building → testing → landing"],
  [
    stages(BUILD, "auditing: { kind: review, on: { rejected: asking } }", "asking: { kind: approve }"),
    2,
    "without passing the review by reviewer",
  ],
  [
    stages(
      BUILD,
      "testing: { kind: check, on: { passed: auditing, failed: fixing } }",
      "fixing: { kind: implement }",
      "auditing: { kind: review }",
    ),
    4,
    "fixing → auditing → landing",
  ],
  [
    stages(...Array.from({ length: 51 }, (_, index) => `s${index}: { kind: ask }`)),
    1,
    "51 stages, and the limit is 50",
  ],
  ["stages: &all\n  building: *all\n", 2, "has no kind"],
  [stages("tidying: { kind: run, command: *.sh }"), 2, "put quotes around text that starts with *"],
  [
    [
      "a0: &a0 [x]",
      ...Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`),
    ].join("\n"),
    2,
    "aliases cannot be expanded",
  ],
  ["[".repeat(30_000), 1, ""],
])("a wrong file is refused with its line and the cause: %#", (text, line, cause) => {
  const { code, message } = refusal(() => read(text));
  const [heading, ...issues] = message.split("\n");

  expect([code, heading]).toEqual(["INVALID_WORKFLOW", "Wrong workflow in mine.yaml:"]);
  expect(issues.find((issue) => issue.includes(cause)) ?? message).toMatch(new RegExp(`^- line ${line}: `));
});
