import { expect, test } from "vitest";
import { implementing, RUN } from "../world.ts";

test.each(["person", "manager", "peer"])(
  "a teammate's chatter cannot crowd out a note from the %s",
  (from) => {
    const world = implementing();
    const tell = (note) => world.send(`${RUN}.implementer`, { type: "note", note });
    for (let count = 0; count < 30; count++) tell({ from: "planner", text: `Thought ${count}` });
    tell({ from, text: "Use tabs." });

    const { notes } = world.worker("implementer");
    expect(notes).toHaveLength(21);
    expect(notes.at(-1)).toEqual({ from, text: "Use tabs." });
  },
);
