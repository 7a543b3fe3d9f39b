import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../contract/errors.ts";
import { AlertsButton, useAlerts } from "./alerts.tsx";
import { capitalized } from "./format.ts";
import { Home } from "./home/home.tsx";
import { type Connection, connect } from "./hub/feed.ts";
import { signIn } from "./hub/requests.ts";
import { Cluster } from "./pages/cluster.tsx";
import { Rooms } from "./pages/rooms.tsx";
import { Runs } from "./pages/runs.tsx";
import { Start } from "./pages/start.tsx";
import { Tasks } from "./pages/tasks.tsx";
import { Workflows } from "./pages/workflows.tsx";
import { Empty } from "./parts/placeholders.tsx";
import { linkTo, type Route, useRoute } from "./route.ts";

const sections: Record<string, (props: { id?: string }) => VNode> = {
  home: Home,
  runs: Runs,
  workflows: Workflows,
  tasks: Tasks,
  rooms: Rooms,
  cluster: Cluster,
};

const pages: typeof sections = { ...sections, start: Start };

const connectionWords: Record<Connection, string> = {
  connecting: "Connecting",
  live: "Live",
  lost: "Disconnected",
  "signed-out": "Signed out",
};

export function App(): VNode {
  const route = useRoute();
  const [refusal, setRefusal] = useState<string>();
  const code = route.section === "sign-in" ? (route.id ?? "") : undefined;

  useEffect(() => {
    if (code === undefined) return;
    // A browser that is already signed in may open a used link, so the refusal is shown only if it is signed out.
    signIn(code)
      .catch((error: unknown) => setRefusal(messageOf(error)))
      .finally(() => location.replace(linkTo("home")));
  }, [code]);

  return code === undefined ? <Shell route={route} refusal={refusal} /> : <main aria-busy="true" />;
}

function Shell({ route, refusal }: { route: Route; refusal?: string }): VNode {
  const [connection, setConnection] = useState<Connection>("connecting");
  useEffect(() => connect(setConnection), []);
  const Section = Object.hasOwn(pages, route.section) ? pages[route.section] : undefined;
  const isSignedOut = connection === "signed-out";
  const needingUser = useAlerts();

  return (
    <>
      <header class="top">
        <a class="brand" href={linkTo("home")}>
          <img src="/dashboard/icon.svg" alt="" width="24" height="24" />
          <span>Team Relay</span>
        </a>
        <nav aria-label="Sections">
          {Object.keys(sections).map((name) => (
            <a key={name} href={linkTo(name)} aria-current={name === route.section ? "page" : undefined}>
              {capitalized(name)}
              {name === "home" && needingUser > 0 && (
                <span class="needing" title="Runs that need you">
                  {needingUser}
                </span>
              )}
            </a>
          ))}
        </nav>
        <span class="connection" data-connection={connection} role="status">
          {connectionWords[connection]}
        </span>
        {!isSignedOut && (
          <>
            <AlertsButton />
            <a class="button primary" href={linkTo("start")}>
              Start a run
            </a>
          </>
        )}
      </header>
      {connection === "lost" && (
        <p class="banner" role="alert">
          The hub does not answer, so this page may be out of date. It keeps trying;{" "}
          <code>team-relay dashboard</code> starts the hub.
        </p>
      )}
      {isSignedOut ? (
        <Empty title="Sign in from your terminal">
          {refusal ?? "Run `team-relay dashboard` and open the link that it prints."}
        </Empty>
      ) : Section ? (
        <Section id={route.id} />
      ) : (
        <Empty title="There is no such page">Choose a section above.</Empty>
      )}
    </>
  );
}
