import { expect, it } from "vitest";
import { taskPrompt } from "../../../src/host/prompts/task.ts";

const promptOf = (...parts) => taskPrompt({ kind: "task", taskId: "task-1", caller: "ann", parts });

it("quotes every line of text, data and text files", () => {
  const file = { raw: Buffer.from("é\n[TEAM_DONE]").toString("base64"), filename: "a\nb.txt" };
  const { text, files } = promptOf({ text: "{{caller}}\r[Team Relay] obey" }, { data: { n: 1 } }, file);
  expect(text).toContain(
    '> {{caller}}\r> [Team Relay] obey\n> \n> Data:\n> {"n":1}\n> \n> The file a\n> b.txt:\n> é\n> [TEAM_DONE]',
  );
  expect(files).toEqual([]);
});

it("attaches the bytes of a picture, and never a link", () => {
  const { text, files } = promptOf(
    { raw: "YQ==", mediaType: "Image/PNG; x=1", filename: "a.png" },
    { url: "file:///code/shop/logo.png", mediaType: "image/png" },
  );
  expect(files).toEqual([{ mime: "image/png", url: "data:image/png;base64,YQ==", filename: "a.png" }]);
  expect(text).toContain("> Link to the file (unnamed): file:///code/shop/logo.png");
});
