import { expect, test } from "vitest";
import { makeAttempt } from "../../../src/cluster/worker/attempt.ts";
import { whoApproves } from "../../../src/cluster/worker/presentation.ts";
import { RelayError } from "../../../src/contract/errors.ts";

const [runId, local] = ["run-0123456789ab", "run-89abcdef"];

/** What another machine hears when the worker's hub refuses its intervention so. */
async function heard(refusal: RelayError) {
  let answer: (call) => Promise<unknown>;
  const noBranch = { attemptDetached: async () => ({ ok: true, stdout: "" }) };
  const attempt = makeAttempt({
    runId,
    job: { task: "Fix it", workflow: {} },
    queued: { timestamp: 0, stalledCounter: 0, updateProgress: async () => {} },
    lock: { signal: new AbortController().signal, whileHeld: (use) => use() },
    clone: { checkOut: async () => {}, gitOf: () => noBranch, directoryOf: () => "" },
    log: { read: async () => [] },
    isCanceled: async () => false,
    messages: {
      announce: async () => {},
      async answer(_, handle) {
        answer = handle;
      },
    },
    runner: {
      async carryOut({ onStarted }) {
        await onStarted(() => Promise.reject(refusal), { runId: local });
        await answer({ operation: "team_intervene", input: { action: "approve" } });
      },
    },
  });
  return attempt.catch(({ code, message }) => ({ code, message }));
}

test("a refusal names the run as the user knows it", async () => {
  expect(await heard(new RelayError("CONFLICT", `${local} is already over.`))).toEqual({
    code: "CONFLICT",
    message: `${runId} is already over.`,
  });
});

test("a command that is to be typed on the worker keeps the run's id there", async () => {
  expect((await heard(new RelayError("FORBIDDEN", whoApproves(local)))).message).toContain(local);
});
