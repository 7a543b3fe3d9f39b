import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Output } from "../../contract/operations/index.ts";
import { listed, plural } from "../../contract/text.ts";
import { ago, capitalized, dateAndTime } from "../format.ts";
import { call } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Badge } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { Pager } from "../parts/pager.tsx";
import { Panel } from "../parts/panel.tsx";
import { Empty, Pending } from "../parts/placeholders.tsx";
import { ListEntry, PAGE, Split, useShown } from "../parts/split.tsx";
import { linkTo } from "../route.ts";

type Conversation = Output<"room_transcript">["threads"][number];

export function Rooms({ id }: { id?: string }): VNode {
  const [offset, setOffset] = useState(0);
  const { data, error } = useLive(String(offset), () =>
    call("room_list", { offset, limit: PAGE, teams: false }),
  );
  const shown = useShown(id, data?.rooms[0]?.roomCode);
  const now = useNow(30_000);

  if (data?.total === 0 && !id) {
    return (
      <Empty title="No rooms yet">
        In a room, your sessions talk to each other. To make one, ask a session to open a relay room.
      </Empty>
    );
  }
  const list = data ? (
    <>
      <h2>Rooms</h2>
      <ul>
        {data.rooms.map(({ roomCode, state, members, messageCount, createdAt }) => (
          <ListEntry
            key={roomCode}
            href={linkTo("rooms", roomCode)}
            isCurrent={roomCode === shown}
            title={`${roomCode}: ${
              listed(
                members.map(({ alias }) => alias),
                4,
              ) || "empty"
            }`}
            badge={<Badge name={state} />}
            facts={[plural(messageCount, "message"), ago(Date.parse(createdAt), now)]}
          />
        ))}
      </ul>
      <Pager of="rooms" offset={offset} size={PAGE} total={data.total} onTurn={setOffset} />
    </>
  ) : (
    <Pending error={error} />
  );
  return (
    <Split section="rooms" hasChoice={id !== undefined} list={list}>
      {shown && <Room key={shown} roomCode={shown} />}
    </Split>
  );
}

function Room({ roomCode }: { roomCode: string }): VNode {
  const { data, error } = useLive(
    roomCode,
    () => call("room_transcript", { roomCode, limit: PAGE }),
    (stream) => stream === roomCode,
  );
  if (!data) return <Pending error={error} />;

  const { kind, state, runId, members } = data.room;
  return (
    <article class="stack">
      <header class="heading">
        <div>
          <h1>{runId ? `The room of ${runId}` : `Room ${roomCode}`}</h1>
          <div class="facts">
            <Badge name={state} />
            <span>{kind}</span>
            {runId && <a href={linkTo("runs", runId)}>{runId}</a>}
            <span>
              {members
                .map(({ alias, role }) => (role === "member" ? alias : `${alias} (${role})`))
                .join(", ")}
            </span>
          </div>
        </div>
      </header>
      {data.threads.length === 0 && <p class="none">Nothing has been said here yet.</p>}
      {data.threads.map((thread) => (
        <Thread key={thread.threadId} latest={thread} />
      ))}
    </article>
  );
}

/** Shows the latest messages as they come, until a user pages back. */
function Thread({ latest }: { latest: Conversation }): VNode {
  const { threadId, roomCode, kind, title, participants, latestSeq } = latest;
  const [beforeSeq, setBeforeSeq] = useState<number>();
  const earlier = useLive(
    String(beforeSeq),
    async () =>
      beforeSeq ? call("room_transcript", { roomCode, threadId, beforeSeq, limit: PAGE }) : undefined,
    () => false,
  );
  const { messages } = earlier.data?.threads[0] ?? latest;
  const offset = (messages[0]?.seq ?? 1) - 1;

  function turn(to: number): void {
    const end = to < offset ? offset : to + PAGE;
    setBeforeSeq(end < latestSeq ? end + 1 : undefined);
  }

  return (
    <Panel
      title={
        title ??
        `${capitalized(kind)} thread of ${listed(
          participants.map(({ alias }) => alias),
          4,
        )}`
      }
      aside={<Pager of="messages" offset={offset} size={messages.length} total={latestSeq} onTurn={turn} />}
    >
      {messages.length === 0 && <p class="none">No messages.</p>}
      <ol class="transcript">
        {messages.map(({ seq, senderAlias, createdAt, text }) => (
          <li key={seq}>
            <div class="facts">
              <strong>{senderAlias}</strong>
              <time dateTime={createdAt}>{dateAndTime(createdAt)}</time>
            </div>
            <p>{text}</p>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
