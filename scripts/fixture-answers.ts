import type { Arguments, OperationName, Output } from "../src/contract/operations/index.ts";
import type { Answer, StillHub } from "../tests/fixtures/corpus.ts";

/** Asks the hub about all that it has stored, and returns each question with its answer. */
export async function collectAnswers(hub: StillHub, sessionIDs: string[]): Promise<Answer[]> {
  const answers: Answer[] = [];

  async function ask<Name extends OperationName>(operation: Name, input: Arguments<Name>) {
    const answer: Output<Name> = await hub.ask(operation, input);
    answers.push({ operation, input, answer });
    return answer;
  }

  async function askForEvents(id: string) {
    const { events, latestSeq } = await ask("journal_events", { id, limit: 2000 });
    if (events.length !== latestSeq) throw new Error(`The journal of ${id} is longer than one page.`);
    return events;
  }

  /** The actor at every position, and each of its workers at every position that changed the worker. */
  async function askForHistory(id: string) {
    for (const { seq: at, actorId, kind } of await askForEvents(id)) {
      await ask("journal_snapshot", { id, at });
      if (actorId !== id && (kind === "created" || kind === "event"))
        await ask("journal_snapshot", { id: actorId, at });
    }
    await ask("journal_snapshot", { id });
  }

  for (const { runId } of (await ask("run_list", {})).runs) {
    await ask("team_status", { runId, detail: true });
    await askForHistory(runId);
  }
  for (const { taskId } of (await ask("task_list", {})).tasks) {
    await ask("task_status", { taskId });
    const input = { id: taskId };
    answers.push({ operation: "GetTask", input, answer: await hub.ask("GetTask", input) });
    await askForHistory(taskId);
  }
  for (const { roomCode } of (await ask("room_list", {})).rooms) {
    await ask("room_status", { roomCode });
    await ask("thread_list", { roomCode, scope: "room" });
    for (const { threadId } of (await ask("room_transcript", { roomCode })).threads)
      await ask("message_list", { threadId });
  }
  for (const sessionID of sessionIDs) {
    await ask("session_status", { sessionID });
    await askForHistory(sessionID);
  }
  if ((await ask("token_list", {})).tokens.length > 0) await askForEvents("tokens");
  return answers;
}
