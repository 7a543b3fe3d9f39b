import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeName, encodeName } from "../../../src/host/file-names.ts";

test("any bytes come back as they were, also those that spell an escape", () => {
  const part = fc.oneof(
    fc.uint8Array(),
    fc.constantFrom("中", "\u{10fe80}", "/").map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const bytes = Buffer.concat(parts);
      expect(encodeName(decodeName(bytes))).toEqual(bytes);
    }),
  );
});
