import type { taskOperations } from "../../contract/operations/tasks.ts";
import type { SessionListener } from "../hosts/facts.ts";
import type { Handlers, Services } from "../services.ts";

export function createTasks(_services: Services): {
  handlers: Handlers<typeof taskOperations>;
  onSession: SessionListener;
} {
  return { handlers: {}, onSession: async () => {} };
}
