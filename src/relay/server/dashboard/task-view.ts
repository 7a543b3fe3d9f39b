import type { TaskView } from "../../../contract/overview.ts";
import { textOf } from "../../../contract/tasks.ts";
import { latestSeq } from "../../engine/journal.ts";
import type { Relay } from "../../relay.ts";
import { readTask } from "../../tasks/actors.ts";

export async function viewTask({ call, engine }: Relay, taskId: string): Promise<TaskView> {
  const task = await call("task_status", { taskId }, { as: "person" });
  const { history, artifacts } = (await readTask(engine, taskId)).context;
  return {
    task,
    messages: history.map(({ role, parts }) => ({ role, text: textOf(parts) })),
    artifacts: artifacts.map(({ artifactId, part }) => ({
      name: artifactId,
      mediaType: part.mediaType,
      text: textOf([part]),
    })),
    latestSeq: await latestSeq(engine, taskId),
  };
}
