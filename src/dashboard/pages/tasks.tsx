import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { dotted } from "../../contract/states.ts";
import { oneLine } from "../../contract/text.ts";
import { ago, dateAndTime, folderName } from "../format.ts";
import { call } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Badge } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { Pager } from "../parts/pager.tsx";
import { Fold, Output, Panel } from "../parts/panel.tsx";
import { Empty, Pending } from "../parts/placeholders.tsx";
import { ListEntry, PAGE, Split, useShown } from "../parts/split.tsx";
import { Pairs } from "../parts/text.tsx";
import { linkTo } from "../route.ts";
import { Journal } from "../run/journal.tsx";

export function Tasks({ id }: { id?: string }): VNode {
  const [offset, setOffset] = useState(0);
  const { data, error } = useLive(String(offset), () => call("task_list", { offset, limit: PAGE }));
  const shown = useShown(id, data?.tasks[0]?.taskId);
  const now = useNow(30_000);

  if (data?.total === 0 && !id) {
    return (
      <Empty title="No A2A tasks yet">
        What other agents send over A2A shows here. `team-relay token` lets one in.
      </Empty>
    );
  }
  const list = data ? (
    <>
      <h2>A2A tasks</h2>
      <ul>
        {data.tasks.map(({ taskId, request, status, caller, updatedAt }) => (
          <ListEntry
            key={taskId}
            href={linkTo("tasks", taskId)}
            isCurrent={taskId === shown}
            title={request || taskId}
            badge={<Badge name={status} />}
            facts={[caller, ago(Date.parse(updatedAt), now)]}
          />
        ))}
      </ul>
      <Pager of="tasks" offset={offset} size={PAGE} total={data.total} onTurn={setOffset} />
    </>
  ) : (
    <Pending error={error} />
  );
  return (
    <Split section="tasks" hasChoice={id !== undefined} list={list}>
      {shown && <Task key={shown} taskId={shown} />}
    </Split>
  );
}

function Task({ taskId }: { taskId: string }): VNode {
  const [position, setPosition] = useState<number>();
  const { data, error } = useLive(
    taskId,
    () => Promise.all([call("task_status", { taskId }), call("journal_events", { id: taskId, limit: 1 })]),
    (stream) => stream === taskId,
  );
  if (!data) return <Pending error={error} />;

  const [{ request, status, project, runId, replayOf, failure, ...task }, { latestSeq }] = data;
  return (
    <article class="stack">
      <header class="heading">
        <div>
          <h1>{oneLine(request, 160) || taskId}</h1>
          <div class="facts">
            <Badge name={status} />
            <span title={project}>{folderName(project)}</span>
            <code>{taskId}</code>
          </div>
        </div>
      </header>
      <Panel title="Task">
        <Pairs
          of={{
            State: dotted(task.state),
            Note: task.note,
            Skill: task.skill,
            Caller: task.caller,
            Session: task.sessionID,
            Run: runId && <a href={linkTo("runs", runId)}>{runId}</a>,
            "Replay of": replayOf && <a href={linkTo("tasks", replayOf)}>{replayOf}</a>,
            Sent: dateAndTime(task.createdAt),
            Failure: failure?.failureKind,
            Model: failure?.model && `${failure.provider}/${failure.model}`,
            Resets: failure?.resetAt && dateAndTime(failure.resetAt),
          }}
        />
        {failure?.details && (
          <Fold summary="Details from the provider">
            <Output label="Details from the provider" text={failure.details} />
          </Fold>
        )}
      </Panel>
      <Journal
        id={taskId}
        position={position}
        latestSeq={latestSeq}
        onMove={(seq) => setPosition(seq < latestSeq ? seq : undefined)}
      />
    </article>
  );
}
