import { join } from "node:path";
import { expect, test } from "vitest";
import { FileSwap } from "../../../../src/host/workspace/landing/file-swap.ts";
import { contents, temporaryFolder, write } from "../sandbox.ts";

const before = { gone: "0", a: "0", z: "0" };
const paths = ["gone", "a", "new/file", "z"];

async function prepared() {
  const root = temporaryFolder(before);
  const swap = new FileSwap(root, join(temporaryFolder(), "swap"));
  await swap.backUp(paths);
  write(swap.after, { a: "1", "new/file": "1", z: "1" });
  return { root, swap };
}

test("a file that the user saves during the swap undoes all of it", async () => {
  const { root, swap } = await prepared();
  write(root, { z: "mine" });
  expect(await swap.apply(paths)).toEqual(["z"]);
  expect(contents(root)).toEqual({ ...before, z: "mine" });
});

test("a file that cannot be written undoes all of the swap", async () => {
  const { root, swap } = await prepared();
  write(root, { "new/file/in the way": "mine" });
  await expect(swap.apply(paths)).rejects.toThrow("ENOTEMPTY");
  expect(contents(root)).toEqual({ ...before, "new/file/in the way": "mine" });
});

test("backing out later keeps what the user has edited since", async () => {
  const { root, swap } = await prepared();
  await swap.apply(paths);
  write(root, { a: "mine" });
  await swap.backOut();
  expect(contents(root)).toEqual({ ...before, a: "mine" });
});
