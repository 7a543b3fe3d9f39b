import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskView } from "../../contract/overview.ts";
import { dotted } from "../../contract/states.ts";
import { oneLine } from "../../contract/text.ts";
import { ago, capitalized, dateAndTime, folderName, inLocalTime, words } from "../format.ts";
import { call, request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Badge } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { Pager } from "../parts/pager.tsx";
import { Output, Panel, Scroller } from "../parts/panel.tsx";
import { Empty, Pending } from "../parts/placeholders.tsx";
import { ProviderDetails } from "../parts/provider-details.tsx";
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
    () => request<TaskView>(`/tasks/${encodeURIComponent(taskId)}`),
    (stream) => stream === taskId,
  );
  if (!data) return <Pending error={error} />;

  const { messages, artifacts, latestSeq } = data;
  const { status, project, runId, replayOf, failure, ...task } = data.task;
  return (
    <article class="stack">
      <header class="heading">
        <div>
          <h1>{oneLine(task.request, 80) || taskId}</h1>
          <div class="facts">
            <Badge name={status} />
            <span title={project}>{folderName(project)}</span>
            <code>{taskId}</code>
          </div>
        </div>
      </header>
      <Panel title="Messages">
        <ol class="transcript">
          {messages.map(({ role, text }, index) => (
            <li key={index}>
              <div class="facts">
                <strong>{role === "user" ? task.caller : `The ${task.skill}`}</strong>
              </div>
              <Scroller label={`Message ${index + 1}`}>
                <p>{text}</p>
              </Scroller>
            </li>
          ))}
        </ol>
      </Panel>
      {artifacts.map(({ name, text }) => {
        const title = capitalized(words(name).replaceAll("-", " "));
        return (
          <Panel key={name} title={title}>
            <Output label={`The whole ${title.toLowerCase()}`} text={text} />
          </Panel>
        );
      })}
      <Panel title="Task">
        <Pairs
          of={{
            State: dotted(task.state),
            Note: task.note && inLocalTime(task.note),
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
        <ProviderDetails failure={failure} />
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
