import type { JSX } from "@opentui/solid";
// Called by hand, since OpenCode does not compile JSX in a plugin that lies inside node_modules.
import { jsx } from "@opentui/solid/jsx-runtime";
import { createEffect, createSignal, onCleanup } from "solid-js";
import { findHome } from "../../contract/home.ts";
import { type Row, sidebarRows } from "./rows.ts";
import type { Screen } from "./screen.ts";

const stale: Row = { text: "The hub is away, so this may be out of date.", colour: "warning" };

export function sidebar(screen: Screen, sessionID: () => string): JSX.Element {
  const [rows, setRows] = createSignal<Row[]>([]);

  createEffect(() => {
    const session = sessionID();
    const closed = new AbortController();
    onCleanup(() => closed.abort());
    setRows([]);
    // Loaded only now, so that the TUI starts as fast as it does without the plugin.
    void import("./watch-runs.ts").then(({ watchRuns }) =>
      watchRuns(findHome(process.env), session, closed.signal, ({ runs, isLive }) =>
        setRows([...sidebarRows(runs), ...(runs.length > 0 && !isLive ? [stale] : [])]),
      ),
    );
  });

  return jsx("box", {
    // An empty box would still get the gap between the sidebar's sections.
    get visible() {
      return rows().length > 0;
    },
    children: () => rows().map((row) => line(screen, row)),
  });
}

function line(screen: Screen, { text, colour, isTitle, aside, sessionID }: Row): JSX.Element {
  const open = (): void => {
    if (sessionID) screen.openSession(sessionID);
  };
  const children = [
    jsx("text", {
      fg: screen.colour(colour),
      flexGrow: 1,
      children: isTitle ? jsx("b", { children: text }) : text,
    }),
    aside && jsx("text", { fg: screen.colour(aside.colour), flexShrink: 0, children: aside.text }),
  ];
  return jsx("box", { flexDirection: "row", gap: 1, onMouseUp: open, children });
}
