import type { AttentionItem, RunStatus } from "../../contract/status.ts";
import { quote } from "../../contract/text.ts";
import type { OpenRequest, Question } from "../opencode/adapter.ts";
import type { OpenCode } from "../opencode/start.ts";
import type { Printer } from "../terminal/printer.ts";
import { type Ask, confirm } from "../terminal/questions.ts";

/** The request that holds up a worker's turn, and the item of the status that tells of it. */
export interface Prompt extends OpenRequest {
  readonly item: AttentionItem;
}

export interface User {
  readonly ask: Ask;
  readonly err: Printer;
}

/** Undefined if OpenCode has no such request: it was answered, or belongs to an OpenCode that has closed. */
export async function findPrompt(
  opencode: OpenCode,
  { workers }: RunStatus,
  item: AttentionItem,
): Promise<Prompt | undefined> {
  const { directory } = workers.find(({ alias }) => alias === item.targetAlias) ?? {};
  const kind = item.kind === "permission" ? "permission" : "question";
  const find = (): Promise<OpenRequest | undefined> =>
    opencode.findRequest({ kind, id: item.requestId ?? "", directory });
  const request = await find();
  if (!request) return undefined;
  return {
    item,
    questions: request.questions,
    async reply(answer) {
      try {
        await request.reply(answer);
      } catch (error) {
        // One answer can settle a session's other requests too.
        if (await find()) throw error;
      }
    },
  };
}

/** Puts the prompt to a user and passes on their answer. False if they gave none. */
export async function answerPrompt(prompt: Prompt, user: User, signal: AbortSignal): Promise<boolean> {
  const { item, questions } = prompt;
  if (item.kind === "permission") {
    user.err.text(item.reason);
    const allows = await confirm(user.ask, "Allow it once?", signal);
    if (allows !== undefined) await prompt.reply({ reply: allows ? "once" : "reject" });
    return allows !== undefined;
  }

  const answers: string[][] = [];
  for (const question of questions) {
    user.err.text(`${item.targetAlias} asks:\n${quote(question.question)}`);
    const answer = await answerQuestion(question, user, signal);
    if (!answer) return false;
    answers.push(answer);
  }
  await prompt.reply({ answers });
  return true;
}

async function answerQuestion(
  { options, multiple }: Question,
  { ask, err }: User,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  for (const [index, { label, description }] of options.entries())
    err.text(`  ${index + 1}) ${[label, description].filter(Boolean).join(": ")}`);
  const hint = options.length === 0 ? "" : multiple ? " (numbers, or words)" : " (a number, or words)";
  let answer: string | undefined = "";
  while (answer === "") answer = await ask(`Your answer${hint}: `, signal);
  if (answer === undefined) return undefined;
  const picked = (multiple ? answer.split(/[\s,]+/) : [answer]).map(
    (each) => options[Number(each) - 1]?.label,
  );
  return picked.every((label) => label !== undefined) ? picked : [answer];
}
