import type { Answer, OpenRequest, Question, RequestName } from "../adapter.ts";
import type { OpenCodeClient } from "../client.ts";

interface Option {
  readonly value: string | boolean;
  readonly label: string;
  readonly description?: string;
}

/** OpenCode 2 asks a question as a field of a form. An MCP server's form may also ask for a number, or yes or no. */
interface Field {
  readonly key: string;
  readonly type: string;
  readonly title?: string;
  readonly description?: string;
  readonly options?: readonly Option[];
}

interface Pending {
  readonly id: string;
  readonly sessionID: string;
  readonly fields?: readonly Field[];
}

const yesOrNo: readonly Option[] = [
  { value: true, label: "yes" },
  { value: false, label: "no" },
];

const routes = {
  permission: { list: "/api/permission/request", name: "permission" },
  question: { list: "/api/form", name: "form" },
} as const;

export async function findRequest(
  client: OpenCodeClient,
  { kind, id, directory }: RequestName,
): Promise<OpenRequest | undefined> {
  const { list, name } = routes[kind];
  const { data } = await client.request<{ data: Pending[] }>("GET", list, { directory });
  const pending = data.find((each) => each.id === id);
  if (!pending) return undefined;
  const { sessionID, fields = [] } = pending;
  const path = `/api/session/${sessionID}/${name}/${id}/reply`;
  return {
    questions: fields.map(questionOf),
    reply: (answer) => client.request("POST", path, { directory, body: bodyOf(answer, fields) }),
  };
}

function optionsOf({ type, options = [] }: Field): readonly Option[] {
  return type === "boolean" ? yesOrNo : options;
}

function questionOf(field: Field): Question {
  const { key, type, title, description } = field;
  return {
    question: description ?? title ?? key,
    options: optionsOf(field),
    multiple: type === "multiselect",
  };
}

function bodyOf(answer: Answer, fields: readonly Field[]): object {
  if ("reply" in answer) return { decision: answer.reply };
  const entries = fields.map((field, index) => [field.key, valueFor(field, answer.answers[index] ?? [])]);
  return { answer: Object.fromEntries(entries) };
}

function valueFor(field: Field, given: readonly string[]): unknown {
  const values = given.map((words) => optionsOf(field).find(({ label }) => label === words)?.value ?? words);
  if (field.type === "multiselect") return values;
  return field.type === "number" || field.type === "integer" ? Number(values[0]) : values[0];
}
