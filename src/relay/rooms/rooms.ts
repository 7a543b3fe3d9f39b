import type { roomOperations } from "../../contract/operations/rooms.ts";
import type { SessionListener } from "../hosts/facts.ts";
import type { Handlers, Services } from "../services.ts";

export function createRooms(_services: Services): {
  handlers: Handlers<typeof roomOperations>;
  onSession: SessionListener;
} {
  return { handlers: {}, onSession: async () => {} };
}
