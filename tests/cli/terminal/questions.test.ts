import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { askOn } from "../../../src/cli/terminal/questions.ts";
import { recorder } from "../doubles.ts";

const never = new AbortController().signal;

test("reads one line for each question", async () => {
  const input = new PassThrough();
  const printer = recorder();
  const ask = askOn(input, printer);
  for (const line of ["yes", "no"]) {
    const answer = ask("Well? ", never);
    input.write(` ${line} \n`);
    expect(await answer).toBe(line);
  }
  expect(printer.written()).toBe("Well? Well? ");
});

test("has no answer once the input has ended, however often it is asked", async () => {
  const ask = askOn(new PassThrough().end(), recorder());
  expect([await ask("Well? ", never), await ask("Well? ", never)]).toEqual([undefined, undefined]);
});

test("gives up a question that is canceled", async () => {
  const cancellation = new AbortController();
  const answer = askOn(new PassThrough(), recorder())("Well? ", cancellation.signal);
  cancellation.abort();
  expect(await answer).toBeUndefined();
});
