import fc from "fast-check";
import { expect, test } from "vitest";
import { maskOf } from "../../../src/host/secrets/mask.ts";
import { maskingStream } from "../../../src/host/secrets/masked-stream.ts";

const mask = maskOf([{ DB_PASSWORD: "correct horse battery", API_KEY: "0123456789abcdef" }]);
const reply = `It is correct horse battery, or 0123456789abcdef.\nTry sk-${"A1".repeat(15)} or postgres://app:hunter2@db. That is correct for now. \n`;

function streamed(pieces: string[]): string[] {
  const told = [];
  const tell = maskingStream(mask, ({ offset, text }) => {
    expect(offset).toBe(told.join("").length);
    told.push(text);
  });
  for (const [index, text] of pieces.entries())
    tell({ kind: "text", offset: pieces.slice(0, index).join("").length, text });
  return told;
}

test("however a reply is cut into pieces, they add up to the masked reply", () => {
  const cuts = fc.uniqueArray(fc.nat(reply.length), { maxLength: 60, size: "max" });
  fc.assert(
    fc.property(cuts, (some) => {
      const ends = [...some.sort((a, b) => a - b), reply.length];
      expect(streamed(ends.map((end, index) => reply.slice(ends[index - 1] ?? 0, end))).join("")).toBe(
        mask(reply),
      );
    }),
    { seed: 1 },
  );
});

test("other text is passed on word by word, also in a script without spaces", () => {
  expect(streamed(["It sub", "tracts ", "引き算", "です"])).toEqual(["It ", "subtracts ", "引き算", "です"]);
});

test.each(["", "u:", "us:", "user:"])("a secret is masked in Base64 after %j, and in hex", (before) => {
  const bytes = Buffer.from(`${before}0123456789abcdef\n`);
  expect(Buffer.from(mask(bytes.toString("base64")).replace("[masked]", ""), "base64").length).toBeLessThan(
    10,
  );
  expect(mask(bytes.toString("hex"))).toContain("[masked]");
});
