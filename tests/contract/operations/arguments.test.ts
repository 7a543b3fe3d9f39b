import { expect, test } from "vitest";
import { z } from "zod";
import {
  choice,
  count,
  flag,
  list,
  name,
  parseArguments,
  text,
} from "../../../src/contract/operations/arguments.ts";

const schema = z.strictObject({
  message: text,
  room: name.optional(),
  limit: count.optional(),
  force: flag.optional(),
  aliases: list.optional(),
  kind: choice(["private", "group"]).optional(),
});
const parse = (given) => parseArguments(schema, { message: "Hi", ...given });

test.each([
  [{ room: 123456 }, { room: "123456" }],
  [{ room: " 123456 " }, { room: "123456" }],
  [{ limit: "20" }, { limit: 20 }],
  [{ force: "false" }, { force: false }],
  [{ force: "True" }, { force: true }],
  [{ kind: " Group" }, { kind: "group" }],
  [{ aliases: ["a", "b"] }, { aliases: ["a", "b"] }],
  [{ aliases: '["a", "b"]' }, { aliases: ["a", "b"] }],
  [{ aliases: "a, b," }, { aliases: ["a", "b"] }],
  [{ aliases: "7" }, { aliases: ["7"] }],
  [{ room: null, limit: "" }, {}],
])("%j is read as %j", (given, read) => expect(parse(given)).toEqual({ message: "Hi", ...read }));

test.each([
  [{ message: "" }, "message is required"],
  [{ mesage: "Hi" }, "Unknown argument mesage. The arguments are: message, room, limit"],
  [{ kind: "public" }, "kind must be one of private, group."],
  [{ limit: "many" }, "limit is wrong"],
  [{ limit: -1 }, ">=0"],
  [{ force: "perhaps" }, "force is wrong"],
  [{ aliases: [{}] }, "aliases.0 is wrong"],
])("%j is refused: %s", (given, words) => {
  expect(() => parse(given)).toThrow(
    expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringContaining(words) }),
  );
});

test("every issue is named at once", () => {
  expect(() => parse({ message: null, kind: "public" })).toThrow(/message.*kind/);
});

test("the limit on a text is in bytes", () => {
  expect(parse({ message: "a".repeat(256 * 1024) }).message).toHaveLength(256 * 1024);
  expect(() => parse({ message: "字".repeat(90 * 1024) })).toThrow(
    expect.objectContaining({ code: "LIMIT_EXCEEDED" }),
  );
});
