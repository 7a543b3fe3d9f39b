import fc from "fast-check";
import { expect, it } from "vitest";
import { initialTransition, transition } from "xstate";
import { MAIL_BYTES_PER_TURN } from "../../../src/contract/prompts.ts";
import { inboxChart } from "../../../src/machines/inbox/chart.ts";
import { countWaitingMail } from "../../../src/machines/inbox/mail.ts";

function openInbox() {
  let [snapshot] = initialTransition(inboxChart, { sessionID: "ses_1" });
  let enqueued = 0;
  const notes = [];
  const toasts = [];
  function send(event) {
    const [next, actions] = transition(inboxChart, snapshot, { at: 0, ...event });
    snapshot = next;
    const commands = actions.map(({ params }) => params?.event);
    notes.push(...commands.filter((command) => command?.type === "note"));
    toasts.push(...commands.flatMap((command) => command?.effect?.input.message ?? []));
  }
  const enqueue = (content) => send({ type: "post", letter: { content, wakes: true, guarded: true } });
  return {
    send,
    enqueue,
    notes,
    toasts,
    context: () => snapshot.context,
    enqueued: () => enqueued,
    mail(bytes: number) {
      enqueued += 1;
      enqueue({ kind: "mail", first: enqueued, last: enqueued, bytes });
    },
    end: (outcome) =>
      send({ type: "session.prompt.done", key: snapshot.context.current?.key, result: { outcome } }),
  };
}

it("keeps 2,000 waiting messages in a small snapshot", () => {
  const inbox = openInbox();
  for (let n = 0; n < 2000; n++) inbox.mail(120);
  expect(countWaitingMail(inbox.context())).toBe(2000);
  expect(JSON.stringify(inbox.context()).length).toBeLessThan(700);
});

it.each(["looped", "repeated"])("tells the user when a message's turn was stopped as %s", (kind) => {
  const inbox = openInbox();
  inbox.mail(1);
  inbox.end({ kind });
  expect([inbox.toasts, countWaitingMail(inbox.context())]).toEqual([
    [expect.stringContaining("was stopped")],
    0,
  ]);
});

it("lets no mail overtake another kind of prompt", () => {
  const inbox = openInbox();
  inbox.mail(1);
  inbox.enqueue({ kind: "notice", text: "between" });
  inbox.mail(1);
  inbox.end({ kind: "deferred" });
  expect(inbox.context().current.letter.content).toMatchObject({ first: 1, last: 1 });
  expect(inbox.context().queue.map(({ content }) => content.kind)).toEqual(["notice", "mail"]);
});

it("accounts for every message once and in order, within the bound, whatever becomes of the turns", () => {
  const outcome = fc.constantFrom(
    { kind: "deferred" },
    { kind: "finished", text: "" },
    { kind: "interrupted" },
    { kind: "taken_over", how: "aborted" },
    { kind: "never_started", reason: "no" },
  );
  const step = fc.oneof(fc.integer({ min: 1, max: MAIL_BYTES_PER_TURN / 2 }), outcome);
  const property = fc.property(fc.array(step, { size: "medium", maxLength: 40 }), (steps) => {
    const inbox = openInbox();
    for (const each of steps) {
      if (typeof each === "number") inbox.mail(each);
      else inbox.end(each);
      expect(inbox.context().current?.letter.content.bytes ?? 0).toBeLessThanOrEqual(MAIL_BYTES_PER_TURN);
    }
    inbox.send({ type: "resume" });
    while (inbox.context().current) inbox.end({ kind: "finished", text: "" });
    const noted = inbox.notes.flatMap(({ data }) =>
      Array.from({ length: data.last - data.first + 1 }, (_, n) => data.first + n),
    );
    expect(noted).toEqual(Array.from({ length: inbox.enqueued() }, (_, n) => n + 1));
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});
