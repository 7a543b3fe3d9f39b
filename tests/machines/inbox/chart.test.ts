import fc from "fast-check";
import { expect, test } from "vitest";
import { Actors } from "../actors.ts";

const INBOX = "inbox:ses_1";
const endings = ["finished", "deferred", "never_started", "taken_over", "interrupted"];
const happening = fc.oneof(
  { weight: 10, arbitrary: fc.constantFrom("short mail", "long mail", "notice") },
  { weight: 10, arbitrary: fc.constantFrom("started", ...endings) },
  { weight: 4, arbitrary: fc.constantFrom("pause", "resume") },
  { weight: 1, arbitrary: fc.constant("session.deleted") },
);

test("whatever becomes of the turns, each message is accounted for once, and none is offered during a pause", () => {
  const property = fc.property(fc.array(happening, { maxLength: 40, size: "max" }), (happenings) => {
    const actors = new Actors();
    actors.spawn("inbox", INBOX, { sessionID: "ses_1" });
    const prompts = () => [...actors.outbox.values()].filter(({ type }) => type === "session.prompt");
    const enqueue = (content) =>
      actors.send(INBOX, { type: "post", letter: { content, wakes: true, guarded: true } });
    const enqueued = [];

    function happen(what) {
      const [prompt] = prompts();
      if (what.endsWith("mail")) {
        const seq = enqueued.push(enqueued.length + 1);
        enqueue({ kind: "mail", first: seq, last: seq, bytes: what === "long mail" ? 60_000 : 10 });
      } else if (what === "notice") enqueue({ kind: "notice", text: "News." });
      else if (what === "started") {
        if (!prompt) return;
        prompt.started = true;
        actors.send(INBOX, { type: "turn.news", key: prompt.key, news: { kind: "started" } });
      } else if (endings.includes(what)) {
        if (!prompt || (prompt.started && /deferred|never/.test(what))) return;
        actors.outbox.delete(prompt.key);
        actors.send(INBOX, {
          type: "session.prompt.done",
          key: prompt.key,
          result: { outcome: { kind: what } },
        });
      } else actors.send(INBOX, { type: what, reason: "Mine." });

      expect(prompts().length).toBeLessThan(2);
      if (actors.snapshots.get(INBOX).context.pause) expect([undefined, prompt]).toContain(prompts()[0]);
    }

    for (const what of [...happenings, "resume"]) happen(what);
    while (prompts().length > 0) happen("finished");

    const numbersIn = (notes) => notes.flatMap(({ data }) => enqueued.slice(data.first - 1, data.last));
    const delivered = numbersIn(actors.notes.filter(({ note }) => note === "mail.delivered"));
    expect(delivered).toEqual(delivered.toSorted((a, b) => a - b));
    expect(numbersIn(actors.notes).toSorted((a, b) => a - b)).toEqual(enqueued);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});
